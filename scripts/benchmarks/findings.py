from benchmarks.case import Case

CASE = Case(title="Findings", scorers=["Findings"], peers=[])  # No other package has these rules.
