"""A batch job to run or copy: ingest many users' logs, here or on a Dask cluster, and keep a record of it.

    python ingest/many_users.py LOGS --db neo4j://host --scheduler tcp://host:8786 --record run.jsonl

LOGS has a folder for each user, or is a table with a user column. Neo4j's name and password come from
NEO4J_USERNAME and NEO4J_PASSWORD. Running it again stores only what is new, so it can be run every night, and
resumes after a failure. It exits with 1 if any file could not be read.
"""

from __future__ import annotations

import argparse
import dataclasses
import json
import sys
from pathlib import Path

from hgmem import HgmemError, Memory


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("logs")
    parser.add_argument("--db", help="a file or a Neo4j URI; by default NEO4J_URI")
    parser.add_argument("--scheduler", help="a Dask scheduler; by default this machine's cores")
    parser.add_argument("--record", type=Path, help="a JSON Lines file to append each user's report to")
    options = parser.parse_args()

    with Memory(options.db) as memory:
        reports = memory.ingest_many(options.logs, scheduler=options.scheduler)
    if options.record:
        with options.record.open("a", encoding="utf-8") as file:
            for user_id, report in reports.items():
                print(json.dumps({"user_id": user_id, **dataclasses.asdict(report)}), file=file)
    failed = [user_id for user_id, report in reports.items() if any(problem.fatal for problem in report.problems)]
    print(f"{sum(report.added for report in reports.values()):,} messages added for {len(reports):,} users.")
    if failed:
        print(f"Some logs could not be read, for: {failed}", file=sys.stderr)
    return bool(failed)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except HgmemError as error:
        sys.exit(str(error))
