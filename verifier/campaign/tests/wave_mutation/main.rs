//! A seeded share of the mutation test for waves. The `wave_mutants` example runs any number.

mod mutate;

#[test]
fn no_mutant_of_a_mask_or_a_lane_control_is_wrongly_proved() {
    let tally = mutate::wave_mutants(16, 80);
    assert_eq!(tally.faults, Vec::<String>::new());
    assert!(tally.missed.len() <= 2, "{:#?}", tally.missed);
    assert!(tally.shown_by_waves > 15, "{tally:?}");
    assert!(tally.counts["Proved"] > 3, "{tally:?}");
}
