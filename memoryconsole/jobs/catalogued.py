from memoryconsole.catalogue.registry import table
from memoryconsole.jobs.models import Job

table(
    Job,
    plain="kind queue object_id due_at run_at retry_at failures hangs last_error request_id",
    exempt="workers read every tenant's jobs at once",
    kept="case_record",
)
