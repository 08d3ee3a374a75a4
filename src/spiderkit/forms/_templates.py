"""Chooses which fields to vary together (Madhavan et al. 2008), and with which values (HiWE).

A few probes of each field show which ones bring other results. The cheapest of those is gone
through in full. A further field is added only where it reveals more: under lists that seem to be
cut short, or under all of them if it has no "any" choice.

The plan is a generator. It yields values to submit, or None while it waits for answers, and asks
nothing that the log already has. So starting it again, as after a resume, repeats nothing.
"""

from collections.abc import Generator, Iterable, Iterator, Sequence
from itertools import combinations, islice
from math import exp, prod
from statistics import fmean
from typing import TypeAlias, TypeVar

from spiderkit.forms._inputs import VariableField
from spiderkit.forms._log import FIRST_PAGE, Result, Submission, SubmissionLog, Values
from spiderkit.forms._table import LEAST_RANK, ValueTable, best_first

T = TypeVar("T")
Plan: TypeAlias = Generator[Values | None, None, T]
Template: TypeAlias = tuple[VariableField, ...]

MOST_FIELDS = 3
_PROBES = 2
_MOST_PROBES = 6
_MOST_TEMPLATES = 10
_MOST_UNHEARD = 4  # answers to go on without, where some get lost
_MOST_ASSIGNMENTS = 100_000
_NEARLY = 0.98  # of the longest list, which may have a stray link or two
_WORTHWHILE = 0.05  # the share of a probe's results that must be new
_COST_OF_A_CUT_LIST = 50  # in submissions, where no field is left to split it


def ask(log: SubmissionLog, values: Values) -> Plan[Submission]:
    if log.get(values) is None:
        yield values
    return log.add(values)


class TemplatePlanner:
    """Plans one form's submissions. A template is a set of fields that are varied together."""

    def __init__(
        self, inputs: Sequence[VariableField], log: SubmissionLog, table: ValueTable
    ) -> None:
        self._inputs = inputs
        self._log = log
        self._table = table
        self._inert: set[VariableField] = set()
        self._capped = False
        self._scouted = False
        self._done: list[Submission] = []

    def plan(self) -> Plan[bool]:
        """Returns whether every record seems to have been reached."""
        log = self._log
        required = tuple(each for each in self._inputs if each.required)
        root = None if required else (yield from ask(log, {}))
        templates = yield from self._answered_templates(required, root)
        if templates:
            yield from self._look_for_cap(self._full(log.submissions.values()), 1)
        known = log.results(root) if root else set()
        complete = bool(known)
        self._done += [root] if root else []
        while template := (yield from self._choose(templates, {}, known)):
            templates.remove(template)
            lists = yield from self._go_through(template, [{}])
            if root and len(template) == 1 and template[0].default is not None:
                lists.append(root)
            complete = yield from self._refine(lists, template)
            known = log.found_by(self._done)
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
                yield from self._ask_all(_samples(template, 1))
        yield from self._settle()
        if root and self._log.size(root):
            return groups[0]
        for count in (1, _PROBES, _MOST_PROBES):
            for group in groups:
                asked = yield from self._ask_all(v for each in group for v in _samples(each, count))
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
        self, templates: Sequence[Template], under: Values, known: set[Result]
    ) -> Plan[Template | None]:
        """The cheapest template that changes the results, and finds more than is `known`."""
        parent = self._log.get(under)
        own = self._log.results(parent) if parent else set()
        for template in self._by_cost(templates, under):
            if not self._inert.issuperset(template):
                found = self._log.found_by((yield from self._probe(template, under, 1)))
                if own and found == own:
                    self._inert.update(template)
                elif len(found - known) > _WORTHWHILE * len(found):
                    return template
        return None

    def _by_cost(self, templates: Sequence[Template], under: Values) -> list[Template]:
        free = [each for each in templates if each[0].default is None]
        free = [each for each in free if not self._inert.issuperset(each)]
        lists = self._lists_needed(under)

        def order(template: Template) -> tuple[bool, bool, float]:
            others = [_cost(each) for each in free if each != template]
            cost = _expected_cost(_cost(template), others, lists, MOST_FIELDS - len(under))
            # A field with no "any" choice comes last: it may only be the sort order, which
            # reshuffles a list that is cut short but cannot hide in a whole one.
            return not self._is_begun(template, under), template not in free, cost

        return sorted(templates, key=order)

    def _is_begun(self, template: Template, under: Values) -> bool:
        """More than probes have been answered, so an earlier start of the plan chose it."""
        asked = (self._log.get({**under, **each}) for each in _samples(template, 4 * _MOST_PROBES))
        return sum(bool(each and self._log.size(each)) for each in asked) > _PROBES

    def _lists_needed(self, under: Values) -> float:
        """About how many full lists the records under these values would make."""
        if not self._capped:
            return 0.0
        log, cap = self._log, self._longest()
        sizes = {each.name: _cost((each,)) for each in self._inputs}
        totals = [
            log.length(each)
            * prod(sizes.get(name, 1) for name in each.values.keys() - under.keys())
            for each in log.submissions.values()
            if each.values.items() > under.items() and log.size(each)
        ]
        # A list that is cut short tells only the least that there can be, so lean to the most.
        return fmean(sorted(totals)[len(totals) // 2 :]) / cap if totals else 2.0

    def _longest(self) -> int:
        return max(map(self._log.length, self._log.submissions.values()))

    def _full(self, lists: Iterable[Submission]) -> list[Submission]:
        """Those that are as long as any, and so may be cut short."""
        least = max(1.0, _NEARLY * self._longest())
        return [each for each in lists if self._log.length(each) >= least]

    def _look_for_cap(self, full: Sequence[Submission], tries: int) -> Plan[None]:
        """Lists are cut short if narrowing one finds what it lacks. Equal lengths prove nothing."""
        free = sorted(((each,) for each in self._inputs if each.default is None), key=_cost)
        for parent in () if self._capped else full[:tries]:
            own = self._log.results(parent)
            for template in free:
                if template[0].name not in parent.values and template[0] not in self._inert:
                    probes = yield from self._probe(
                        template, parent.values, 1 + (tries > len(full))
                    )
                    found = self._log.found_by(probes)
                    if found - own:
                        self._capped = True
                        return
                    if found == own:
                        self._inert.update(template)
                    elif found:
                        break

    def _refine(self, lists: list[Submission], used: Template) -> Plan[bool]:
        """Add fields under a template's lists. Returns whether none is left cut short."""
        log = self._log
        if not (yield from self._any_found(lists)):
            return False
        full = self._full(lists)
        rest = [(each,) for each in self._inputs if each not in used and len(used) < MOST_FIELDS]
        yield from self._look_for_cap(full, _PROBES + 1)
        whole = [each for each in lists if log.size(each) and each not in full]
        sample = max(whole or lists, key=log.size)
        narrowing = [each for each in rest if each[0].default is not None]
        steps = [(narrowing, sample, log.results(sample), lists)]
        if full and self._capped:
            steps.insert(bool(whole), (rest, full[0], set(), full))
        for templates, sample, known, parents in steps:
            if template := (yield from self._choose(templates, sample.values, known)):
                kept = parents if template[0].default is not None else []
                more = yield from self._go_through(template, [each.values for each in parents])
                return (yield from self._refine(kept + more, used + template))
        # With no field left to test them by, several lists of the same length are suspect.
        return not full or not (self._capped or (len(full) > 1 and not rest))

    def _probe(self, template: Template, under: Values, wanted: int) -> Plan[list[Submission]]:
        """Try values until `wanted` of them have found something, or it seems that none will."""
        probes: list[Submission] = []
        for values in _samples(template, _MOST_PROBES if template[0].given else _PROBES + 1):
            probes.append((yield from ask(self._log, {**under, **values})))
            yield from self._settle()
            if sum(self._log.size(each) > 0 for each in probes) >= wanted:
                break
        return probes

    def _ask_all(self, assignments: Iterable[Values]) -> Plan[list[Submission]]:
        asked = []
        for values in assignments:
            asked.append((yield from ask(self._log, values)))
        return asked

    def _go_through(self, template: Template, parents: Sequence[Values]) -> Plan[list[Submission]]:
        """Submit a template's values under each parent, while they keep their rank."""
        asked = yield from self._ask_all(
            {**parent, **values}
            for values in self._ranked(template)
            for parent in parents
            if self._log.get({**parent, **values}) or self._rank_of(template, values) >= LEAST_RANK
        )
        self._done += asked
        return asked

    def _ranked(self, template: Template) -> Iterator[Values]:
        domains = [{v: self._weight(each, v) for v in _domain(each, template)} for each in template]
        # Values that have lost their weight are passed over, and a product can hold billions.
        for chosen in islice(best_first(domains, self._table.rank), _MOST_ASSIGNMENTS):
            yield _values(template, chosen)

    def _rank_of(self, template: Template, values: Values) -> float:
        return self._table.rank(
            [self._weight(each, values.get(each.name, "")) for each in template]
        )

    def _weight(self, one: VariableField, value: str) -> float:
        if not one.typed:
            return 1.0
        return self._table.weight(one.field, value, given=value in one.given)

    def _settle(self) -> Plan[None]:
        """Wait for what is awaited, as long as some page is likely to come that can carry links."""
        log = self._log
        while True:
            if log.unanswered > (min(1 + log.losses, _MOST_UNHEARD) if log.losses else 0):
                yield None
            elif all(each.awaited == {FIRST_PAGE} for each in log.waiting):
                return
            elif log.pages_turn:
                yield None
            elif self._scouted or (scout := self._unasked()) is None:
                return
            else:
                # The scope may refuse further pages. One more submission, queued behind them,
                # will come back either way.
                self._scouted = True
                yield from ask(log, scout)

    def _unasked(self) -> Values | None:
        templates = sorted(((each,) for each in self._inputs), key=_cost)
        templates.sort(key=lambda each: each[0].default is not None)
        samples = (values for each in templates for values in _samples(each, _MOST_PROBES))
        return next((values for values in samples if self._log.get(values) is None), None)

    def _any_found(self, submissions: Iterable[Submission]) -> Plan[bool]:
        yield from self._settle()
        return any(map(self._log.size, submissions))


def _cost(template: Template) -> int:
    return prod(len(each.values) + (each.default is not None) for each in template)


def _expected_cost(size: int, others: Sequence[int], lists: float, levels: int) -> float:
    """Submissions needed to split `lists` full lists by a field of `size` values, then by others.

    Lists differ in length: when the mean one just fits, about a third do not.
    """
    each = lists / size
    overflow = exp(-(each**-3)) if each > 0.1 else 0.0
    if not overflow:
        return size
    further = [
        _expected_cost(other, [*others[:at], *others[at + 1 :]], max(each, 1.0), levels - 1)
        for at, other in enumerate(others if levels > 1 else ())
    ]
    return size * (1 + overflow * min(further, default=_COST_OF_A_CUT_LIST * each))


def _domain(one: VariableField, template: Template) -> tuple[str, ...]:
    """Alone, a field's default has been tried already, by the parent."""
    return one.values if one.default is None or len(template) == 1 else (*one.values, one.default)


def _samples(template: Template, count: int) -> Iterator[Values]:
    """Assignments that share as few values as can be."""
    for at in range(min(count, max(len(each.values) for each in template))):
        yield _values(template, (each.values[at % len(each.values)] for each in template))


def _values(template: Template, chosen: Iterable[str]) -> Values:
    pairs = zip(template, chosen, strict=True)
    return {each.name: value for each, value in pairs if value != each.default}
