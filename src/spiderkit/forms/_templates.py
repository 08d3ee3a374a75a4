"""Chooses which fields to vary together (Madhavan et al. 2008), and with which values (HiWE).

A few probes of each field show which ones bring other results. The cheapest of those is gone
through in full. A further field is added only where it reveals more: under lists that seem to be
cut short, or under all of them if it has no "any" choice.

The plan is a generator. It yields values to submit, or None while it waits for answers, and asks
nothing that the log already has. So starting it again, as after a resume, repeats nothing.
"""

from collections.abc import Generator, Iterable, Iterator, Sequence
from collections.abc import Set as AbstractSet
from itertools import combinations, islice
from math import prod
from statistics import fmean
from typing import TypeAlias, TypeVar

from spiderkit.forms._inputs import Input
from spiderkit.forms._log import Log, Result, Submission, Values
from spiderkit.forms._table import LEAST_RANK, Ranking, ValueTable, best_first

T = TypeVar("T")
Plan: TypeAlias = Generator[Values | None, None, T]
Template: TypeAlias = tuple[Input, ...]
Probes: TypeAlias = dict[Template, list[Submission]]

MOST_FIELDS = 3
_PROBES = 2
_MOST_PROBES = 6
_MOST_TEMPLATES = 10
_MOST_ASSIGNMENTS = 100_000
_ROOMY = 0.7  # of the cap: lists differ in length, and most should stay under it
_NEARLY = 0.95  # a result that the form's page also shows is missing from the count


def ask(log: Log, values: Values) -> Plan[Submission]:
    if log.get(values) is None:
        yield values
    return log.add(values)


def settle(log: Log) -> Plan[None]:
    """Wait for what is awaited, as long as some page is likely to come that can carry links."""
    while log.paginating or len(log.unanswered) > (1 + log.losses if log.losses else 0):
        yield None


class Templates:
    def __init__(self, inputs: Sequence[Input], log: Log, table: ValueTable, rank: Ranking) -> None:
        self._inputs = inputs
        self._log = log
        self._table = table
        self._rank = rank
        self._inert: set[Input] = set()
        self._done: list[Submission] = []

    def plan(self) -> Plan[bool]:
        """Returns whether every record seems to have been reached."""
        log = self._log
        required = tuple(each for each in self._inputs if each.required)
        root = None if required else (yield from ask(log, {}))
        templates = yield from self._answered_templates(required, root)
        known = log.results(root) if root else set()
        complete = bool(known)
        self._done += [root] if root else []
        while template := (yield from self._choose(templates, {}, known)):
            templates.remove(template)
            lists = yield from self._go_through(template, [{}])
            if root and len(template) == 1 and template[0].default is not None:
                lists.append(root)
            complete = yield from self._refine(lists, template)
            known = set(log.counts(self._done))
            # Another field may reach records that have no value for this one. Those without an
            # "any" choice were dealt with in refining.
            templates = [each for each in templates if each[0].default is None]
        return complete

    def _answered_templates(
        self, required: Template, root: Submission | None
    ) -> Plan[list[Template]]:
        """The smallest combinations of fields that the form gives results for."""
        others = [each for each in self._inputs if each not in required]
        if required:
            groups = [[required], [(*required, each) for each in others]]
        else:
            groups = [[(each,) for each in others]]
            groups += [list(islice(combinations(others, n), _MOST_TEMPLATES)) for n in (2, 3)]
        # A page with an error status cannot carry links. So the first round is broad, and has
        # one submission for a form that wants every box filled.
        typed = tuple(each for each in others if each.typed)[:MOST_FIELDS]
        for template in (*groups[0], *[typed] * (len(typed) > 1)):
            if template[0].default is None:
                yield from self._sample(template, {}, 1)
        yield from settle(self._log)
        if root and self._log.size(root):
            return groups[0]
        for count in (1, _PROBES, _MOST_PROBES):
            for group in groups:
                asked = []
                for template in group:
                    asked += yield from self._sample(template, {}, count)
                if (yield from self._any_found(asked)):
                    return group
        # The caller's values are all tried before the form is given up.
        given = tuple(each for each in others if each.given)[:MOST_FIELDS]
        if template := required or given:
            lists = yield from self._go_through(template, [{}])
            if (yield from self._any_found(lists)):
                yield from self._refine(lists, template)
        return []

    def _choose(
        self, templates: Sequence[Template], under: Values, known: AbstractSet[Result]
    ) -> Plan[Template | None]:
        """The cheapest template that finds more than is `known`, in lists that come whole."""
        parent = self._log.get(under)
        own = self._log.results(parent) if parent else set()
        revealing: dict[Template, list[Submission]] = {}
        subsets = 0
        for template in sorted(templates, key=lambda each: self._order(each, under)):
            narrows = template[0].default is not None
            if narrows and revealing:
                break  # it may only be the sort order, which a whole list will show
            if self._inert.issuperset(template) or (subsets >= _PROBES and _is_optional(template)):
                continue
            probes = yield from self._probe(template, under, 1)
            found = self._log.counts(probes).keys()
            if own and found == own:
                self._inert.update(template)
            elif len(found - known) > (1 - _NEARLY) * len(found):
                if self._is_begun(template, under):
                    return template
                revealing[template] = probes = yield from self._probe(template, under, _PROBES)
                cap = self._cap()
                if cap is None or self._mean_size(template, revealing) < _ROOMY * cap:
                    return template
            elif found:
                subsets += 1
        return self._least_bad(revealing) if revealing else None

    def _order(self, template: Template, under: Values) -> tuple[bool, bool, int]:
        return not self._is_begun(template, under), template[0].default is not None, _cost(template)

    def _is_begun(self, template: Template, under: Values) -> bool:
        """More than probes have been answered, so an earlier start of the plan chose it."""
        asked = (self._log.get({**under, **each}) for each in _samples(template, 4 * _MOST_PROBES))
        return sum(bool(each and self._log.size(each)) for each in asked) > _PROBES

    def _mean_size(self, template: Template, probes: Probes) -> float:
        """How long its lists are at least, by the highest total that any probes imply."""
        totals = (fmean(map(self._log.size, group)) * _cost(each) for each, group in probes.items())
        return max(totals) / _cost(template)

    def _least_bad(self, probes: Probes) -> Template:
        """Every template has lists that are cut short, so a second field will be needed."""
        by_cost, cap = sorted(probes, key=_cost), self._cap() or 0
        if not all(self._is_full(each, cap) for each in probes[by_cost[-1]]):
            return by_cost[-1]
        return by_cost[(len(by_cost) - 1) // 2]

    def _cap(self) -> int | None:
        """The length at which lists are cut: the greatest, if different lists have it."""
        lists = [self._log.results(each) for each in self._log.submissions.values()]
        longest = max(lists, key=len, default=set())
        tied = any(len(each) >= _NEARLY * len(longest) and each != longest for each in lists)
        return len(longest) if tied else None

    def _is_full(self, submission: Submission, cap: int) -> bool:
        return self._log.size(submission) >= _NEARLY * cap > 0

    def _refine(self, lists: list[Submission], used: Template) -> Plan[bool]:
        """Add fields under a template's lists. Returns whether none is left cut short."""
        log = self._log
        if not (yield from self._any_found(lists)):
            return False
        longest = max(map(log.size, log.submissions.values()))
        full = [each for each in lists if self._is_full(each, longest)]
        rest = [(each,) for each in self._inputs if each not in used and len(used) < MOST_FIELDS]
        narrowing = [each for each in rest if each[0].default is not None]
        # Only a whole list can tell a filter from a sort order, which reshuffles a cut one.
        whole = [each for each in lists if log.size(each) and not self._is_full(each, longest)]
        steps = [(rest, full[0], full)] if full else []
        steps.insert(not whole, (narrowing, max(whole or lists, key=log.size), lists))
        for templates, sample, parents in steps:
            if template := (yield from self._choose(templates, sample.values, log.results(sample))):
                kept = parents if template[0].default is not None else []
                more = yield from self._go_through(template, [each.values for each in parents])
                return (yield from self._refine(kept + more, used + template))
        return not full or self._cap() is None

    def _probe(self, template: Template, under: Values, wanted: int) -> Plan[list[Submission]]:
        """Try values until `wanted` of them have found something, or it seems that none will."""
        probes: list[Submission] = []
        for values in _samples(template, _MOST_PROBES if template[0].given else _PROBES + 1):
            probes.append((yield from ask(self._log, {**under, **values})))
            yield from settle(self._log)
            if sum(self._log.size(each) > 0 for each in probes) >= wanted:
                break
        return probes

    def _sample(self, template: Template, under: Values, count: int) -> Plan[list[Submission]]:
        asked = []
        for values in _samples(template, count):
            asked.append((yield from ask(self._log, {**under, **values})))
        return asked

    def _go_through(self, template: Template, parents: Sequence[Values]) -> Plan[list[Submission]]:
        """Submit a template's values under each parent, while they keep their rank."""
        asked = []
        for values in self._ranked(template):
            for parent in parents:
                merged = {**parent, **values}
                if self._log.get(merged) or self._rank_of(template, values) >= LEAST_RANK:
                    asked.append((yield from ask(self._log, merged)))
        self._done += asked
        return asked

    def _ranked(self, template: Template) -> Iterator[Values]:
        domains = [_domain(each, template) for each in template]
        weights = [
            [self._weight(each, value) for value in domain]
            for each, domain in zip(template, domains, strict=True)
        ]
        # Values that have lost their weight are passed over, and a product can hold billions.
        for picks in islice(best_first(weights, self._rank), _MOST_ASSIGNMENTS):
            chosen = (domain[at] for domain, at in zip(domains, picks, strict=True))
            yield _values(template, chosen)

    def _rank_of(self, template: Template, values: Values) -> float:
        return self._rank([self._weight(each, values.get(each.name, "")) for each in template])

    def _weight(self, one: Input, value: str) -> float:
        if not one.typed:
            return 1.0
        return self._table.weight(one.field, value, given=value in one.given)

    def _any_found(self, submissions: Iterable[Submission]) -> Plan[bool]:
        yield from settle(self._log)
        return any(map(self._log.size, submissions))


def _cost(template: Template) -> int:
    return prod(len(each.values) + (each.default is not None) for each in template)


def _is_optional(template: Template) -> bool:
    """It can only find a part of what its parent stands for, and the caller did not ask for it."""
    return template[0].default is None and not template[0].given


def _domain(one: Input, template: Template) -> tuple[str, ...]:
    """Alone, a field's default has been tried already, by the parent."""
    return one.values if one.default is None or len(template) == 1 else (*one.values, one.default)


def _samples(template: Template, count: int) -> Iterator[Values]:
    """Assignments that share as few values as can be."""
    for at in range(min(count, max(len(each.values) for each in template))):
        yield _values(template, (each.values[at % len(each.values)] for each in template))


def _values(template: Template, chosen: Iterable[str]) -> Values:
    pairs = zip(template, chosen, strict=True)
    return {each.name: value for each, value in pairs if value != each.default}
