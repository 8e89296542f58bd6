"""Runs an audit, through the same judge and persona code that a run uses."""

from askfirst.batch.execution.event_loop import run_async
from askfirst.batch.execution.runtime import open_runtime
from askfirst.batch.planning import preflight
from askfirst.lab.audit.plan import AuditPlan
from askfirst.lab.audit.results import Audit
from askfirst.lab.audit.run_judge import JudgeAudit
from askfirst.lab.audit.run_persona import PersonaAudit


def audit(plan: AuditPlan) -> Audit:
    preflight.require(plan.missing_setup)
    preflight.import_plugins(plan.needs)
    return run_async(lambda: _audit(plan))


async def _audit(plan: AuditPlan) -> Audit:
    options, parts = plan.options, {}
    async with open_runtime(options.execution, rehearse=options.rehearse) as runtime:
        if plan.judge:
            parts["judge"] = await JudgeAudit(plan.judge, options, runtime).run()
        if plan.persona:
            parts["persona"] = await PersonaAudit(plan.persona, options, runtime).run()
    return Audit(rehearsal=options.rehearse, **parts)
