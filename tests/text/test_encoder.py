import numpy as np

from memoryconsole.text import encoder as built_in

TEXT = "Ich wohne seit März in Cork und halte Bienen."


def test_a_processor_whose_signed_products_overflow_gets_the_same_states(encoder):
    rows = built_in.tokens(TEXT)
    inputs = {"tokens": rows[None], "positions": np.arange(len(rows))[None]}
    unsigned = built_in._session(built_in.location() / built_in.GRAPH, unsigned=True)
    states = np.concatenate(unsigned.run(built_in.LAYERS, inputs), axis=2)[0]
    assert np.array_equal(states, built_in.encode(TEXT).states)


def test_the_probe_passes_where_nothing_can_overflow(encoder):
    probe = built_in._session(built_in.location() / built_in.PROBE, unsigned=True)
    assert not built_in._overflows(probe)
