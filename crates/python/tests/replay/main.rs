//! Replays hand-made cases, and has the real pytest and ruff judge the files that come of them.
//!
//! `PATHCOMB_TEST_PYTHON` names an interpreter that has both.

mod findings;
mod kit;
mod layout;
mod steadiness;
mod tests;

/// `PATHCOMB_TEST_PYTHONS` lists further interpreters, which need neither pytest nor ruff.
#[test]
fn other_versions_of_python_replay_alike() {
    for python in std::env::var_os("PATHCOMB_TEST_PYTHONS").iter().flat_map(std::env::split_paths) {
        println!("replaying in {}", python.display());
        kit::REPLAYING.set(python);
        tests::results_are_asserted_as_their_types_require();
        tests::objects_are_built_and_looked_into();
        steadiness::shared_state_is_restored();
        steadiness::what_wobbles_is_not_asserted();
        steadiness::no_order_of_a_set_is_asserted();
        steadiness::the_surroundings_of_a_test_do_not_matter();
        findings::suspects_are_confirmed_replayed_and_listed();
    }
}
