"""Training sets, model versions, comparisons, A/B tests and automatic accepts."""

TASKS = {
    "retrain": "webapp.learning.tasks.retrain",
    "compare": "webapp.learning.tasks.compare_afresh",
    "autopilot": "webapp.learning.steering.step",
}
CHORES = ["webapp.learning.versions.retrain_where_due", "webapp.learning.autopilot.step_where_due"]
