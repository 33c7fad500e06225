"""Compare a private Stoker with the Heat at URL, on generated expressions, parameters and environments."""

import argparse
import asyncio
import json
import random
import sys
from collections import Counter, defaultdict

import aiohttp

from stoker.cli.logs import configure_logging
from stoker.cli.trial.rig import open_trial
from tests.differential.expressions import Expressions, template
from tests.differential.parameters import Requests
from tests.differential.server import Outcome, Server
from tests.differential.verdicts import UNEXPLAINED, verdict

BATCH = 100


async def generators(heat, chance):
    """Heat says which versions and functions there are, so one that Stoker lacks cannot be overlooked."""
    known = {}
    for each in (await heat.ask("GET", "/template_versions"))[1]["template_versions"]:
        # Never with `with_condition_func`: until it restarts, Heat's engine would then allow those functions anywhere.
        _, answer = await heat.ask("GET", f"/template_versions/{each['version']}/functions")
        known[each["version"]] = sorted(function["functions"] for function in answer["template_functions"])
    if any({"equals", "Fn::Equals"} & set(functions) for functions in known.values()):
        raise SystemExit("This Heat takes the functions of conditions for ordinary ones. Restart its engine.")
    return {version: Expressions(chance, version, functions) for version, functions in sorted(known.items())}


async def evaluate(server, version, expressions):
    """As outputs of one stack. If that fails as a whole, it is halved until the culprits stand alone."""
    names = [f"o{number}" for number in range(len(expressions))]
    found = await server.outputs(template(version, dict(zip(names, expressions, strict=True))))
    if not isinstance(found, Outcome):
        return [found[name] for name in names]
    if len(expressions) == 1:
        return [found]
    halves = expressions[: len(names) // 2], expressions[len(names) // 2 :]
    first, second = await asyncio.gather(*(evaluate(server, version, half) for half in halves))
    return first + second


async def compare_expressions(stoker, heat, chance, count):
    makers, drawn = await generators(heat, chance), defaultdict(dict)
    weights = [len(maker.functions) for maker in makers.values()]
    while sum(map(len, drawn.values())) < count:
        [version] = chance.choices(list(makers), weights)
        expression = makers[version].one()
        drawn[version][json.dumps(expression)] = expression

    async def compare(version, batch):
        ours, theirs = await asyncio.gather(*(evaluate(server, version, batch) for server in (stoker, heat)))
        return zip(({version: each} for each in batch), ours, theirs, strict=True)

    batches = []
    for version, expressions in drawn.items():
        sound = []
        for each in expressions.values():  # Stoker's guess only saves Heat the halving
            if await stoker.would_accept(template(version, {"it": each})):
                sound.append(each)
            else:
                batches.append((version, [each]))
        batches += [(version, sound[start : start + BATCH]) for start in range(0, len(sound), BATCH)]
    return [row for rows in await asyncio.gather(*(compare(*batch) for batch in batches)) for row in rows]


async def compare_requests(stoker, heat, chance, count):
    maker, drawn = Requests(chance), {}
    while len(drawn) < count:
        body = maker.one()
        drawn[json.dumps(body)] = body

    async def compare(body):
        found = await asyncio.gather(stoker.outputs(body), heat.outputs(body))
        return body, *(each if isinstance(each, Outcome) else each["it"] for each in found)

    return await asyncio.gather(*map(compare, drawn.values()))


def report(title, rows):
    """Prints the counts and each unexplained difference, and returns how many of those there are."""
    counts = Counter()
    for case, ours, theirs in rows:
        counts[found := verdict(case, ours, theirs)] += 1
        if found == UNEXPLAINED:
            print(json.dumps(case))
            for name, outcome in ("Stoker", ours), ("Heat", theirs):
                print(f"  {name}: {outcome.kind} {outcome.detail!r:.200}")
    print(f"{len(rows)} {title}")
    for name, number in ({UNEXPLAINED: 0} | dict(counts.most_common())).items():
        print(f"{number:6} {name}", flush=True)
    return counts[UNEXPLAINED]


async def main():
    parser = argparse.ArgumentParser(prog="python -m tests.differential", description=__doc__)
    add = parser.add_argument
    add("url", metavar="URL", help="Heat's endpoint, project id included")
    add("--token", help="X-Auth-Token for Heat")
    add("--header", action="append", default=[], metavar="NAME:VALUE", help="extra header for Heat")
    add("--seed", type=int, default=random.randrange(10**6))
    add("--expressions", type=int, default=2000)
    add("--requests", type=int, default=500, help="each about a parameter, its constraints and environments")
    args = parser.parse_args()
    headers = {name.strip(): text.strip() for name, _, text in (each.partition(":") for each in args.header)}
    configure_logging("error")
    print(f"seed {args.seed}", flush=True)
    async with open_trial() as trial, aiohttp.ClientSession(headers={"Accept": "application/json"}) as session:
        stoker = Server(session, trial.server.url, {"X-Auth-Token": trial.server.token})
        heat = Server(session, args.url, headers | ({"X-Auth-Token": args.token} if args.token else {}))
        wrong = report(
            "expressions", await compare_expressions(stoker, heat, random.Random(args.seed), args.expressions)
        )
        wrong += report("requests", await compare_requests(stoker, heat, random.Random(args.seed), args.requests))
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
