"""The API of a project as a whole, which draws on every other part."""

CHORES = ["webapp.projects.deleting.purge_deleted"]
