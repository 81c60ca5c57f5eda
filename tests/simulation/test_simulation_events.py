"""Looking ahead at the stimuli, and keeping events through a failure."""

import pytest
from numpy.testing import assert_array_equal

from dftgraph import Event, InputError, Simulation, loads

MODEL = loads("""
nodes:
  u: {type: field}
  flash: {type: stimulus, to: u, amplitude: 3, event: flash}
  fed: {type: stimulus, to: u}
""")


def test_the_next_update_is_known_before_it_is_taken(engine):
    simulation = Simulation(MODEL, engine=engine)
    simulation.present(Event("flash", 1, 2))
    simulation.feed("fed", 7)
    for step, flash in enumerate([0, 3, 3, 0], 1):
        moment, stimuli = simulation.next_update()
        assert (moment.step, stimuli) == (step, {"flash": flash, "fed": 7})
        simulation.advance(1)
        assert_array_equal(simulation["flash"], flash)


def test_events_are_put_back_only_after_a_failure(engine):
    simulation = Simulation(MODEL, engine=engine)
    simulation.present(Event("flash", 0, 5))
    with pytest.raises(InputError), simulation.events_kept_on_failure():
        simulation.clear_events()
        simulation.feed("u", 1)
    simulation.advance(1)
    assert simulation["flash"] == 3
    with simulation.events_kept_on_failure():
        simulation.clear_events()
    assert simulation.active_events == []
