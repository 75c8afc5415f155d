"""The code operators. A new one is a generator, a line here and a table of cases in the tests."""

from mutweb_engine.operators import (
    arithmetic,
    call_swap,
    comparisons,
    conditional_expression,
    constant,
    keyword_argument,
    logical,
    loop_control,
    return_value,
    slices,
    statement_removal,
    unary,
)

CODE_OPERATORS = [
    arithmetic.arithmetic,
    comparisons.relational,
    comparisons.membership,
    comparisons.identity,
    logical.logical,
    unary.unary,
    statement_removal.statement_removal,
    constant.constant,
    constant.string,
    return_value.return_value,
    conditional_expression.conditional_expression,
    slices.slices,
    keyword_argument.keyword_argument,
    loop_control.loop_control,
    call_swap.call_swap,
]
