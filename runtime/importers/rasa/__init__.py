"""Bringing in a Rasa project. `project.import_rasa` puts the stages in order."""
