from django.apps import AppConfig


class LearningConfig(AppConfig):
    name = "memoryconsole.learning"
    label = "consolidation"  # stored, in its tables' names
