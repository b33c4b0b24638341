import threading

from clickmine.kafka.cycle import turns


def in_a_thread(shared, done):
    def work():
        with shared.working():
            done.set()

    threading.Thread(target=work, daemon=True).start()
    return done


def test_a_stage_waits_for_its_turn_until_the_other_waits_for_kafka(monkeypatch):
    monkeypatch.setattr(turns, "_LONGEST_TURN", 60)
    shared = turns.Turns()
    with shared.working():
        assert not (done := in_a_thread(shared, threading.Event())).wait(0.1)
        with shared.waiting():
            assert done.wait(30)


def test_a_stage_that_is_stuck_does_not_hold_up_the_other():
    shared = turns.Turns()
    with shared.working():
        assert in_a_thread(shared, threading.Event()).wait(30)
