"""The parts of a project that are not suites. Each feature is imported only if the project uses it."""

from pathlib import Path

from testdriver.project.config import FrameworkTable, MonitorTable, ScenariosTable
from testdriver.project.project import Project
from testdriver.run.producer import LaterPart, Producer


def _scenarios(table: ScenariosTable, project: Project) -> Producer:
    from testdriver.project.network import network_of
    from testdriver.scenarios.producer import ScenarioRequest, ScenarioRun

    network = network_of(project) if project.config.programs or project.config.links else None
    return ScenarioRun(
        ScenarioRequest(table.paths, table.clients, table.tags, port=table.port, folder=project.folder, network=network)
    )


def _framework(table: FrameworkTable, project: Project, stdout_is_taken: bool) -> Producer:
    from testdriver.adapters.producer import AdapterRequest, AdapterRun
    from testdriver.project.frameworks import ProjectFramework

    folder = table.folder or project.folder
    is_strict = table.adapter in project.config.strict_adapters
    request = AdapterRequest(
        table.adapter, table.arguments, table.tests, folder, stdout_is_taken=stdout_is_taken, is_strict=is_strict
    )
    return ProjectFramework(AdapterRun(request), project)


def _monitor(table: MonitorTable, folder: Path) -> Producer:
    from testdriver.monitor.producer import LocalMonitor, MonitorRequest

    def located(source: str) -> str:
        return source if source == "-" or source.startswith(("http:", "https:", "file:")) else str(folder / source)

    return LocalMonitor(MonitorRequest(table.properties, list(map(located, table.source))))


def other_parts(project: Project, stdout_is_taken: bool) -> list[Producer]:
    """Scenarios, frameworks, then monitors, which come last since they may read what the others wrote."""
    config, folder = project.config, project.folder
    producers = [
        *(_scenarios(table, project) for table in config.scenarios),
        *(_framework(table, project, stdout_is_taken) for table in config.frameworks),
        *(_monitor(table, folder) for table in config.monitors),
    ]
    return [LaterPart(producer) for producer in producers]
