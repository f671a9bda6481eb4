"""What `memoryconsole check --deploy` refuses, each with its remedy. It changes nothing."""
