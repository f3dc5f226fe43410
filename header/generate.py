"""Rewrites every committed file that is printed from the model. Run it after changing the model."""

import json
from pathlib import Path

from hlsl_linalg.drift.identify import fingerprint
from hlsl_linalg.emit.differences import revisions_page
from hlsl_linalg.emit.header import header_text
from hlsl_linalg.emit.reference import api_reference
from hlsl_linalg.spec.revisions import DEFAULT_REVISION, REVISION_NAMES, revision_named

ROOT = Path(__file__).resolve().parent.parent


def generated_files() -> dict[str, str]:
    revisions = [revision_named(name) for name in REVISION_NAMES]
    files = {
        "docs/api-reference.md": api_reference(revision_named(DEFAULT_REVISION)),
        "docs/revisions.md": revisions_page(revisions),
    }
    fingerprints = {}
    for revision in revisions:
        implementation = header_text(revision, "implementation")
        files[f"header/{revision.name}/dx/linalg.h"] = implementation
        files[f"header/{revision.name}/annex.hlsl"] = header_text(revision, "annex")
        fingerprints[revision.name] = fingerprint(implementation)
    files["hlsl_linalg/drift/fingerprints.py"] = (
        '"""What each revision\'s header declares. Generated from the model by header/generate.py; do not edit."""\n\n'
        f"FINGERPRINTS: dict[str, dict[str, int]] = {json.dumps(fingerprints, indent=4)}  # fmt: skip\n"
    )
    return files


if __name__ == "__main__":
    for name, text in generated_files().items():
        (ROOT / name).parent.mkdir(parents=True, exist_ok=True)
        (ROOT / name).write_text(text, encoding="utf-8", newline="\n")
