"""An LSTM's step after its matrix product, as one loop. torch would pass over the gates a dozen times."""

from numpy import float32, ndarray

from allennlp_multisource.kernels.compiled import compiled


@compiled
def tanh(x: float32) -> float32:
    """Return tanh(x) to within float32's precision, by arithmetic that a loop can vectorise.

    A Padé approximant gives the tanh of x / 4 as a fraction. The rule for a doubled argument,
    2t / (1 + t²), is then applied twice. Beyond 9, tanh rounds to 1.
    """
    quarter = min(max(x, float32(-9)), float32(9)) * float32(0.25)
    square = quarter * quarter
    top = quarter * (float32(945) + square * (float32(105) + square))
    bottom = float32(945) + square * (float32(420) + square * float32(15))
    for _ in range(2):
        top, bottom = float32(2) * top * bottom, top * top + bottom * bottom
    return top / bottom


@compiled
def sigmoid(x: float32) -> float32:
    return float32(0.5) * (float32(1) + tanh(float32(0.5) * x))


@compiled
def step(table: ndarray, rows: ndarray, gates: ndarray, cell: ndarray, state: ndarray) -> None:
    """Move each sentence of a batch on by one word, by overwriting its `cell` and `state`: (batch, units).

    `gates` has what the previous state gives to the four gates, end to end in torch's order. What the word of
    sentence `n` gives, `table[rows[n]]`, is added to it.
    """
    size = cell.shape[1]
    for sentence in range(len(rows)):
        sums, given, memory, output = gates[sentence], table[rows[sentence]], cell[sentence], state[sentence]
        for unit in range(4 * size):
            sums[unit] += given[unit]
        enter, forget, candidate, leave = sums, sums[size:], sums[2 * size :], sums[3 * size :]
        for unit in range(size):
            memory[unit] = sigmoid(forget[unit]) * memory[unit] + sigmoid(enter[unit]) * tanh(candidate[unit])
        for unit in range(size):
            output[unit] = sigmoid(leave[unit]) * tanh(memory[unit])
