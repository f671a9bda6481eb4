from django.core.management import call_command


def test_no_migration_is_missing(db):
    call_command("makemigrations", "--check", "--dry-run", verbosity=0)


def test_djangos_checks_pass():
    call_command("check", "--fail-level=WARNING")
