"""What an error means, by its kind and its message. A hint never repeats text from the error itself."""

import re

# The first of these that an error belongs to names it.
_BY_KIND = {
    "LinAlgError": "A matrix is not fit for what is asked of it.",
    "UnboundLocalError": "It uses a variable before giving it a value, as when a sum is added to but never started.",
    "NameError": "It uses a name that is not defined: it is misspelt, or was never imported or given a value.",
    "KeyError": "It looks up a column or label that is not there.",
    "IndexError": "It looks up a position that is not there: positions run from 0 to the length less one.",
    "AttributeError": "It asks for a method or attribute that this kind of object does not have.",
    "TypeError": "An operation or a call got a kind of value that it cannot use.",
    "ValueError": "An operation or a call got a value that it cannot use.",
    "ZeroDivisionError": "It divides by zero.",
    "ModuleNotFoundError": "It imports a package that is not part of the course, or a file that is not handed in.",
    "ImportError": "It imports a name that its package does not have.",
    "FileNotFoundError": "It opens a file that is not there. Only the assignment's own files are.",
    "PermissionError": "It uses a file or a connection that grading does not allow.",
    "StdinNotImplementedError": "It waits for input(), but should take all that it needs as arguments.",
    "MemoryError": "It asks for too much memory: look for an array with n rows and n columns.",
    "RecursionError": "It calls itself without end.",
    "SystemExit": "End a function with return, not exit().",
}
_OF_ONE_NUMBER = "A whole array is used where only one number fits"
_NONE = "It goes on with None. That comes from a missing return, `.append`, `inplace=True` or a failed `.get`."
_NOT_CALLED = "It uses a function or a method in place of its result. To call one, put round brackets after its name."
# For each kind, a pattern of the message and what it means. The first that fits is taken.
_BY_MESSAGE = {
    "TypeError": {
        r"bitwise_xor|for \^|'r?xor_?'": "In Python `^` is not a power: that is `**`.",
        r"bitwise_(and|or)|for [&|]:|'r?(and|or)_'": "`&` and `|` bind more tightly than `<` or `==`, so each "
        "comparison beside them needs brackets of its own.",
        r"'(builtin_function_or_)?method'|'function'": _NOT_CALLED,
        r"object is not callable": "Round brackets follow something that is not a function. An attribute takes none, "
        "a look-up takes square ones, and a product needs its `*`.",
        r"NoneType": _NONE,
        r"multiply sequence|concatenate list|operand.*'(list|tuple)'|between.*'list'": "It does arithmetic with a list "
        "or a tuple. Only an array or a Series computes entry by entry.",
        r"(list|tuple) indices must be": "A list or a tuple takes one whole number or a slice as its index. Only an "
        "array takes several, and only a Series or a dict takes labels.",
        r"arrays can be converted to Python scalars|cannot convert the series": f"{_OF_ONE_NUMBER}. The `math` module, "
        "`float` and `int` take one number; NumPy's functions take arrays.",
        r"(array|list|tuple|Series)' object cannot be interpreted as an integer|only integer scalar arrays": "A whole "
        "sequence is passed where one whole number belongs, such as a length or an axis.",
        r"cannot be interpreted as an integer|slice indices must": "A count, a position or an axis must be a whole "
        "number, and here it is not.",
        r"Cannot interpret .* as a data type": "NumPy takes a shape, or a list of values, as one argument: it needs "
        "brackets of its own.",
        r"Cannot cast (ufunc|array)": "It puts decimals into an array of whole numbers. Start that array with floats.",
        r"'(numpy\.)?(int|float)\d*' (object is not|has no len)|non-iterable": "It treats one object, such as a single "
        "number, as if it were a sequence.",
        r"'generator'": "A generator can only be looped over, once: it has no length and no positions.",
        r"unexpected keyword": "A call has an option that the called function does not know by that name.",
        r"required (positional |keyword-only )?argument|positional arguments? but|multiple values for": "A call in it "
        "passes too many or too few arguments.",
    },
    "ValueError": {
        r"truth value of": f"{_OF_ONE_NUMBER}: `if`, `and`, `or`, `a < x < b` and Python's own `max` and `min` do not "
        "work entry by entry. NumPy's `&`, `|`, `where` and `maximum` do.",
        r"matmul|not aligned": "The shapes in a matrix product do not fit: the left side needs as many columns as the "
        "right side has rows.",
        r"solve1?: Input operand": "The two sides of the equations have shapes that do not fit.",
        r"broadcast input array|setting an array element": "It stores or stacks values whose shape does not fit "
        "their place.",
        r"broadcast": "It combines arrays entry by entry, as `*`, `+` and `-` do, but their shapes do not fit.",
        r"values to unpack": "The number of names left of `=`, or after `for`, is not the number of values that come.",
        r"input array.* dimensions|same shape|same length|Length of values": "It joins arrays whose shapes differ.",
        r"(Quantiles|[Pp]ercentiles) (must|should)": "`quantile` takes fractions from 0 to 1, and `percentile` takes "
        "numbers from 0 to 100.",
        r"math domain|expected a positive input": "It takes the logarithm or the root of a number that has none.",
    },
    "LinAlgError": {
        r"[Ss]ingular": "The matrix that it solves with is singular: it comes from too few rows, or from columns that "
        "repeat one another.",
        r"square|dimensional": "`solve` and `inv` need a square matrix, and what they get here is not one.",
    },
    "IndexError": {
        r"only integers|arrays used as indices": "An array is indexed by whole numbers or by a mask, and not by labels "
        "or decimals.",
        r"too many indices|invalid index to scalar": "It uses more indices than the value has dimensions.",
        r"boolean index": "A mask has another length than the array from which it selects.",
    },
    "KeyError": {
        r"^\d+$": "It looks up a position where a label is expected. In pandas, positions go with `.iloc`.",
        r"^\(.*,.*\)$": "Plain square brackets take one label. A row and a column of a table go with `.loc`.",
        r"\{\w+\}": "The label still has its curly brackets: the string lacks the `f` before its quotes.",
        r"^'.*\[T\..*\]'$": "It looks up a coefficient that the model does not have. Only levels other than the "
        "reference have one, and only under the very name that the fit gives them.",
    },
    "AttributeError": {
        r"'NoneType'": _NONE,
        r"'(builtin_function_or_)?method'|'function'": _NOT_CALLED,
        r"'numpy.ndarray' .* '(values|i?loc|index|columns|to_numpy|groupby|unique|quantile|apply|map|isin)'": "It "
        "treats a NumPy array as a pandas Series or DataFrame. An array has no labels, and none of pandas' methods.",
        r"'(list|tuple)' object": "It treats a plain list or tuple as something else, such as an array.",
        r"^A fit has no": "It asks a fit for something that the course's fits do not have under that name.",
        r"^'(OLS|WLS|GLM)' object": "A statsmodels model has no results until you call its `.fit()`.",
    },
}

ADVICE = {kind: f"stopped with {kind}. {advice}" for kind, advice in _BY_KIND.items()} | {
    f"{kind} {number}": f"stopped with {kind}. {advice}"
    for kind, meanings in _BY_MESSAGE.items()
    for number, advice in enumerate(meanings.values())
}


def cause_of(error: BaseException) -> str:
    """Its key in ADVICE, or "error"."""
    kind = next((base.__name__ for base in type(error).__mro__ if base.__name__ in _BY_KIND), "error")
    fitting = (at for at, pattern in enumerate(_BY_MESSAGE.get(kind, ())) if re.search(pattern, str(error)))
    return next((f"{kind} {number}" for number in fitting), kind)
