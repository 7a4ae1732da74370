"""What the doctor has to say."""

from dataclasses import dataclass, field
from typing import Any

OK, WARNING, FAILED, SKIPPED = "ok", "warning", "failed", "skipped"


@dataclass(frozen=True)
class Finding:
    check: str
    verdict: str
    detail: str  # for a warning or a failure, with its cure


@dataclass
class Diagnosis:
    findings: list[Finding] = field(default_factory=list)
    measurements: dict[str, Any] = field(default_factory=dict)  # plain data

    def add(self, check: str, verdict: str, detail: str) -> None:
        self.findings.append(Finding(check, verdict, detail))

    @property
    def healthy(self) -> bool:
        return all(finding.verdict != FAILED for finding in self.findings)
