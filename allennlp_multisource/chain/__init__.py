"""Linear-chain dynamic programs on NumPy arrays, compiled with Numba.

    score(y) = sum_t emissions[t, y_t] + sum_(t > 0) transitions[y_(t-1), y_t]

Start and end scores are added to the first and last emissions by the caller.
"""
