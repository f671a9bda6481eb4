from django.apps import AppConfig


class EvaluationConfig(AppConfig):
    name = "memoryconsole.evaluation"

    def ready(self) -> None:
        from memoryconsole.evaluation import cases
        from memoryconsole.memories.delete import forget

        forget.deleted.connect(cases.drop_deleted_memories)
