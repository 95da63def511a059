"""Best subsets by branch and bound, in plain loops that run as they are, or under Numba.

A node has some groups of terms fixed in the model, and a list of free ones. Its triangle, of the free columns
and the target, gives the RSS of every leading part of that list. Its child j fixes the first j free groups
and drops the next, so each subset is a leading part in exactly one node. Listing the groups from most missed
to least puts the largest subtrees under the worst bounds. Furnival and Wilson, Technometrics 16 (1974).

Dropping columns raises a node's RSS by at least Σ price·β² over them, for the prices of `best.py`. A child is
skipped unless that bound beats the record at some size that it can reach.
"""

import math
from typing import NamedTuple

import numpy as np

from lsqlab.arrays import Array

_SORTED_SHARE = 0.6  # with fewer of the groups free than this, sorting costs more than it prunes


class Problem(NamedTuple):
    widths: Array  # of each group
    starts: Array  # its first column
    floors: Array  # for each column, the remainder that is only rounding
    prices: Array
    tie: float
    bars: Array  # the RSS to beat at each size
    chosen: Array  # the subset that set it, as one bit for each group
    spare: Array


class Nodes(NamedTuple):
    """From the root to the present node. Each array's first axis is the depth."""

    triangles: Array
    costs: Array  # price·β² of each column
    free: Array  # the groups, in order
    columns: Array  # where each starts in the triangle; the target comes after the last
    ranks: Array  # the rank of the free columns before each
    counts: Array  # how many groups are free
    fixed: Array  # the others that are in the model, one bit each
    sizes: Array  # their number of columns
    child: Array  # the one being explored


def search(
    triangles: Array, widths: Array, floors: Array, prices: Array, ties: Array, bars: Array, chosen: Array
) -> None:
    """For triangles (G, rows, columns + 1), write the bits of the best subset of each size into `chosen`."""
    groups, (_, rows, width) = len(widths), triangles.shape
    deepest, starts, spare = groups + 3, np.cumsum(widths) - widths, np.zeros(width)
    lists, numbers = np.zeros((3, deepest, groups + 1), np.int64), np.zeros((4, deepest), np.int64)
    stack, costs = np.zeros((deepest, rows + 1, width)), np.zeros((deepest, width))
    nodes = Nodes(stack, costs, lists[0], lists[1], lists[2], numbers[0], numbers[1], numbers[2], numbers[3])
    for g in range(len(triangles)):
        problem = Problem(widths, starts, floors[g], prices[g], ties[g], bars[g], chosen[g], spare)
        for i in range(rows):
            for c in range(width):
                stack[0, i, c] = triangles[g, i, c]
        for j in range(groups):
            nodes.free[0, j] = j
        nodes.counts[0] = groups
        _triangulate(problem, nodes, 0, rows, rows)
        _explore(problem, nodes)


def _explore(problem: Problem, nodes: Nodes) -> None:
    """Depth first, and the least missed group first."""
    depth = 0
    _visit(problem, nodes, depth)
    while depth >= 0:
        nodes.child[depth] = _next_child(problem, nodes, depth, nodes.child[depth])
        if nodes.child[depth] < 0:
            depth -= 1
        else:
            _descend(problem, nodes, depth, nodes.child[depth])
            depth += 1
            _visit(problem, nodes, depth)


def _visit(problem: Problem, nodes: Nodes, depth: int) -> None:
    count = nodes.counts[depth]
    nodes.child[depth] = count - 1
    _record(problem, nodes, depth)  # before sorting too, so that a tie goes to the order given
    _price(problem, nodes, depth)
    if count > _SORTED_SHARE * nodes.counts[0] and _next_child(problem, nodes, depth, count - 1) >= 0:
        _sort(problem, nodes, depth)
        _record(problem, nodes, depth)
        _price(problem, nodes, depth)


def _price(problem: Problem, nodes: Nodes, depth: int) -> None:
    """Each column's cost, from the coefficients of the node's whole list. Short rank has no prices."""
    matrix, coefficients, count = nodes.triangles[depth], problem.spare, nodes.counts[depth]
    target = nodes.columns[depth, count]
    for j in range(count - 1, -1, -1):
        shift = problem.starts[nodes.free[depth, j]] - nodes.columns[depth, j]
        for c in range(nodes.columns[depth, j + 1] - 1, nodes.columns[depth, j] - 1, -1):
            nodes.costs[depth, c] = 0.0
            if nodes.ranks[depth, count] == target:
                rest = matrix[c, target]
                for later in range(target - 1, c, -1):
                    rest -= matrix[c, later] * coefficients[later]
                coefficients[c] = rest / matrix[c, c]
                nodes.costs[depth, c] = problem.prices[c + shift] * coefficients[c] * coefficients[c]


def _next_child(problem: Problem, nodes: Nodes, depth: int, before: int) -> int:
    """The last child before this one that may beat a record, or −1."""
    count, cheapest, listed = nodes.counts[depth], problem.spare, 0
    target = nodes.columns[depth, count]
    length = nodes.triangles[depth, nodes.ranks[depth, count], target]
    for j in range(before - 1, -1, -1):
        while listed < target - nodes.columns[depth, j + 1]:  # the later columns' costs, rising
            at, cost = listed, nodes.costs[depth, target - 1 - listed]
            while at and cheapest[at - 1] > cost:
                cheapest[at], at = cheapest[at - 1], at - 1
            cheapest[at], listed = cost, listed + 1
        bound, size = length * length, nodes.sizes[depth] + nodes.columns[depth, j] + listed
        for c in range(nodes.columns[depth, j], nodes.columns[depth, j + 1]):
            bound += nodes.costs[depth, c]
        for dropped in range(listed):
            if bound < problem.bars[size - dropped]:
                return j
            bound += cheapest[dropped]
    return -1


def _record(problem: Problem, nodes: Nodes, depth: int) -> None:
    """Enter each leading part of the node's list that beats the record for its size."""
    count, bits = nodes.counts[depth], nodes.fixed[depth]
    target, row, rss = nodes.columns[depth, count], nodes.ranks[depth, count], 0.0
    for j in range(count):
        bits |= 1 << nodes.free[depth, j]
    for j in range(count, 0, -1):
        while row >= nodes.ranks[depth, j]:
            rss += nodes.triangles[depth, row, target] * nodes.triangles[depth, row, target]
            row -= 1
        size = nodes.sizes[depth] + nodes.columns[depth, j]
        if rss < problem.bars[size]:
            length = max(math.sqrt(rss) - problem.tie, 0.0)
            problem.bars[size], problem.chosen[size] = length * length, bits
        bits ^= 1 << nodes.free[depth, j - 1]


def _descend(problem: Problem, nodes: Nodes, depth: int, j: int) -> float:
    """Make child j the node below this one, and return the RSS of its whole list."""
    count, below, top = nodes.counts[depth], depth + 1, nodes.ranks[depth, j]
    left, rows = nodes.columns[depth, j + 1], nodes.ranks[depth, count] + 1 - top
    for i in range(rows):
        for c in range(nodes.columns[depth, count] + 1 - left):
            nodes.triangles[below, i, c] = nodes.triangles[depth, top + i, left + c]
    nodes.counts[below], nodes.sizes[below] = count - j - 1, nodes.sizes[depth] + nodes.columns[depth, j]
    nodes.fixed[below] = nodes.fixed[depth]
    for i in range(j):
        nodes.fixed[below] |= 1 << nodes.free[depth, i]
    for i in range(j + 1, count):
        nodes.free[below, i - j - 1] = nodes.free[depth, i]
    return _triangulate(problem, nodes, below, rows, nodes.ranks[depth, j + 1] - top)


def _sort(problem: Problem, nodes: Nodes, depth: int) -> None:
    """List the free groups by the RSS without each, falling. The deepest node, never reached, lends room."""
    count = nodes.counts[depth]
    places, without = nodes.columns[-1], nodes.costs[depth]
    for j in range(count):
        at, rss = j, _descend(problem, nodes, depth, j)
        while at and math.sqrt(without[at - 1]) + problem.tie < math.sqrt(rss):
            places[at], without[at] = places[at - 1], without[at - 1]
            at -= 1
        places[at], without[at] = j, rss
    _rearrange(problem, nodes, depth, places)


def _rearrange(problem: Problem, nodes: Nodes, depth: int, places: Array) -> None:
    """List the free groups anew, taking them from these places. The node below serves as a copy."""
    count, below = nodes.counts[depth], depth + 1
    rows, target = nodes.ranks[depth, count] + 1, nodes.columns[depth, count]
    for i in range(rows):
        for c in range(target):
            nodes.triangles[below, i, c] = nodes.triangles[depth, i, c]
    for j in range(count):
        nodes.free[below, j] = nodes.free[depth, places[j]]
    at = 0
    for j in range(count):
        nodes.free[depth, j] = nodes.free[below, j]
        for c in range(nodes.columns[depth, places[j]], nodes.columns[depth, places[j] + 1]):
            for i in range(rows):
                nodes.triangles[depth, i, at] = nodes.triangles[below, i, c]
            at += 1
    _triangulate(problem, nodes, depth, rows, rows)


def _triangulate(problem: Problem, nodes: Nodes, depth: int, rows: int, band: int) -> float:
    """Rotate a node to echelon form, and return its RSS. Column c has nothing below row c + band."""
    matrix, count, target = nodes.triangles[depth], nodes.counts[depth], 0
    for j in range(count):
        nodes.columns[depth, j] = target
        target += problem.widths[nodes.free[depth, j]]
    rank = 0
    for j in range(count):
        group, nodes.ranks[depth, j] = nodes.free[depth, j], rank
        for within in range(problem.widths[group]):
            c = nodes.columns[depth, j] + within
            for row in range(rank + 1, min(c + band + 1, rows)):
                _rotate(matrix, rank, row, c, target)
            if rank < rows and abs(matrix[rank, c]) > problem.floors[problem.starts[group] + within]:
                rank += 1
            else:
                matrix[rank, c] = 0.0
    rss = 0.0
    for row in range(rank, rows):
        rss += matrix[row, target] * matrix[row, target]
    for c in range(target):
        matrix[rank, c] = 0.0
    matrix[rank, target] = math.sqrt(rss)
    nodes.columns[depth, count], nodes.ranks[depth, count] = target, rank
    return rss


def _rotate(matrix: Array, upper: int, lower: int, first: int, last: int) -> None:
    """Givens' rotation of two rows that makes the lower one's entry in the first column 0."""
    top, bottom = matrix[upper, first], matrix[lower, first]
    matrix[lower, first] = 0.0
    if bottom * bottom == 0.0:
        return
    length = math.sqrt(top * top + bottom * bottom)
    cosine, sine, matrix[upper, first] = top / length, bottom / length, length
    for c in range(first + 1, last + 1):
        top, bottom = matrix[upper, c], matrix[lower, c]
        matrix[upper, c], matrix[lower, c] = cosine * top + sine * bottom, cosine * bottom - sine * top


STEPS = (_explore, _visit, _price, _next_child, _record, _descend, _sort, _rearrange, _triangulate, _rotate)
