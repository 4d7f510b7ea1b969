//! Confirming, replaying and listing bugs, and consulting oracles.

use pathcomb_model::{Finding, FindingKind, Limit, Outcome, SiteId, Suspect, WrittenCase};
use pathcomb_python::replay::replay_finding;

use crate::kit::{Project, assert_has, int, raised};

#[test]
pub fn suspects_are_confirmed_replayed_and_listed() {
    let mut project = Project::new("faults.py");
    let overran = Outcome::Overran { site: SiteId::NONE, limit: Limit::Steps };
    let crashed = Outcome::Crashed { site: SiteId::NONE, signal: "SIGSEGV".into() };
    let cases = [
        (
            "share(total, people)",
            vec![int(1), int(0)],
            raised("ZeroDivisionError"),
            FindingKind::DivisionByZero,
            5,
        ),
        ("spin(n)", vec![int(1)], overran.clone(), FindingKind::Hang, 9),
        ("descend(n)", vec![int(0)], overran.clone(), FindingKind::Hang, 19),
        ("fault()", vec![], crashed, FindingKind::Crash, 23),
        ("hoard()", vec![], overran.clone(), FindingKind::Hang, 28),
        (
            "share(total, people)",
            vec![int(1), int(1)],
            raised("ZeroDivisionError"),
            FindingKind::DivisionByZero,
            5,
        ),
        ("slow(n)", vec![int(50_000)], overran, FindingKind::Hang, 15),
    ]
    .map(|(signature, arguments, outcome, kind, line)| {
        (project.case(&[(signature, arguments)], outcome), kind, line)
    });
    let suspects = cases.clone().map(|(it, kind, line)| Suspect {
        file: String::new(),
        target: it.target,
        kind,
        line,
        case: it.case,
        outcome: it.outcome,
    });
    let findings = project.replayer.confirm(&project.program, &suspects, None).unwrap();
    let verdicts: Vec<_> = findings.iter().map(|it| it.as_ref().map(|it| (it.kind, it.confirmed))).collect();
    assert_eq!(
        verdicts,
        [
            Some((FindingKind::DivisionByZero, true)),
            Some((FindingKind::Hang, true)),
            Some((FindingKind::Exception, true)),
            Some((FindingKind::Crash, true)),
            Some((FindingKind::Hang, true)),
            Some((FindingKind::DivisionByZero, false)),
            None,
        ]
    );
    let findings: Vec<_> = findings.into_iter().flatten().collect();
    assert!(findings[0].message.starts_with("ZeroDivisionError: "));
    assert_eq!(findings[0].source, "    return total // people");
    assert_eq!(findings[0].reproducer.code, "from faults import share\n\nshare(1, 0)\n");
    assert_eq!(
        findings[1].reproducer.code,
        "from faults import spin\n\nlist(islice(spin(1), 100))\n"
            .replace("from faults", "from itertools import islice\n\nfrom faults")
    );
    for finding in &findings {
        let replayed = replay_finding(&project.environment, finding, project.folder.path()).unwrap();
        assert_eq!(replayed.reproduced, finding.confirmed, "{replayed:?}");
    }

    project.suite.bugs = cases.into_iter().map(|case| case.0).zip(findings).take(4).collect();
    let file = project.write("tests");
    assert!(matches!(
        file.bugs[..],
        [WrittenCase::Runs(_), WrittenCase::Listed(_), WrittenCase::Runs(_), WrittenCase::Listed(_)]
    ));
    assert_has(
        &file.text,
        &[
            "raises=ZeroDivisionError,",
            "def test_share_avoids_zero_division_error():\nshare(1, 0)",
            "@pytest.mark.xfail(run=False, strict=True, reason=\"line 9: the call does not end\")",
        ],
    );
}

#[test]
pub fn an_oracle_is_a_bag_and_needs_no_pyexz3() {
    let mut project = Project::new("listed.py");
    [1, -1, 0].into_iter().for_each(|n| project.add("listed(n)", [int(n)]));
    let cases: Vec<_> = project.suite.cases.iter().map(|it| it.case.clone()).collect();
    let verdict = project.replayer.consult_oracle(&project.program, 0, &cases, None).unwrap();
    assert_eq!(verdict.line, 9);
    assert_eq!(verdict.found, ["True", "False", "\"zero\""]);
    assert_eq!(verdict.missing, ["1", "\"none\""]);
    assert_eq!(verdict.unexpected, ["\"zero\""]);
    assert_has(&project.write_all(), &["assert listed(1) is True"]);
    assert_eq!(verdict.source, "def expected_result():");
    let finding = Finding {
        details: Default::default(),
        kind: FindingKind::Assertion,
        file: project.program.file.clone(),
        line: verdict.line,
        target: "listed".into(),
        message: String::new(),
        confirmed: true,
        source: verdict.source,
        stack: Vec::new(),
        allocated: Vec::new(),
        freed: Vec::new(),
        reproducer: verdict.reproducer,
    };
    let replay =
        |project: &Project| replay_finding(&project.environment, &finding, project.folder.path()).unwrap();
    assert_eq!(replay(&project).observed, "AssertionError: unexpected results: ['zero']");
    assert!(replay(&project).reproduced);
    let source = std::fs::read_to_string(&project.module.file).unwrap();
    std::fs::write(&project.module.file, source.replace("\"zero\"", "\"none\"")).unwrap();
    assert!(!replay(&project).reproduced, "the fault has been mended");
}
