//! Across two hosts that share no memory. `make test` skips these by name without root, and on MPICH.

use crate::support::launch;

#[test]
fn two_hosts_give_the_facts_of_one() {
    for point in [
        "poisson2d nx=67 ny=45 iterations=21 method=blocked depth=4",
        "poisson2d nx=67 ny=45 iterations=21 halo=sendrecv",
        "p2p m=103 n=37 iterations=2",
        "p2p m=103 n=37 iterations=2 transport=sendrecv group=5",
        "reduce size=80056 iterations=5 algorithm=ring",
        "reduce size=80056 iterations=5 algorithm=direct",
        "reduce size=80056 iterations=5 algorithm=mpi",
        "ebmc particles=1009 bands=5 data=10007 tracking_rate=1e5",
        "stream size=80056 iterations=2",
        "rma op=put sync=fence count=101 iterations=2",
        "rma op=accumulate sync=lock window=create count=101 iterations=2",
        "rma op=get sync=pscw count=101 iterations=2",
        "pingpong iterations=20",
    ] {
        let fewest_ranks = if point.starts_with("pingpong") { 2 } else { 1 };
        let mut apart = launch(3, point).on_two_hosts().passes();
        let mut together = launch(fewest_ranks, point).passes();
        assert_eq!(
            apart
                .hosts
                .iter()
                .map(|host| host.name.as_str())
                .collect::<Vec<_>>(),
            ["a", "b"]
        );
        // A floating sum may differ by rounding.
        apart.facts.remove("sum");
        together.facts.remove("sum");
        assert_eq!(apart.facts, together.facts, "{point}");
    }
}

#[test]
fn two_hosts_share_a_memory_group() {
    for fetch in ["iallgather", "rget"] {
        let point = format!(
            "ebmc particles=1009 bands=5 data=1000003 tracking_rate=1e5 group_nodes=2 fetch={fetch}"
        );
        assert_eq!(
            launch(3, &point).on_two_hosts().passes().facts["absorbed"],
            1009
        );
    }
}

#[test]
fn two_hosts_refuse_what_needs_one_node() {
    assert!(
        launch(3, "p2p transport=shared")
            .on_two_hosts()
            .refused()
            .contains("needs one node")
    );
}
