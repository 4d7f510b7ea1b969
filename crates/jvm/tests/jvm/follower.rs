//! The follower against the JVM.

use std::sync::Arc;

use pathcomb_jvm::ArrayModel;
use pathcomb_jvm_class::{JavaType, Primitive};
use pathcomb_jvm_script::TypeBinding;
use pathcomb_model::{BranchKind, FindingKind, Step, TypeId, Value, Watch};
use pathcomb_term::{Arena, Op};

use crate::inputs::intern;
use crate::support::{Options, Subject, compile, environments};

/// Each with the first release that compiles it.
const FIXTURES: [(u16, &str, &str); 3] = [
    (11, "Bytecodes", include_str!("fixtures/Bytecodes.java")),
    (17, "Records", include_str!("fixtures/Records.java")),
    (21, "Patterns", include_str!("fixtures/Patterns.java")),
];

#[test]
fn terms_evaluate_to_what_the_jvm_computes() {
    for (index, environment) in environments().iter().enumerate() {
        let fixtures = FIXTURES.iter().filter(|fixture| fixture.0 <= environment.jdk.release);
        let sources: Vec<_> = fixtures.map(|&(_, name, source)| (name, source)).collect();
        let folder = Arc::new(compile(environment, &sources, &[]));
        for (name, _) in sources {
            let mut subject = Subject::load(environment.clone(), folder.clone(), name);
            subject.agrees_everywhere(&Options { runs: 40, ..Options::default() });
            if index == 0 && name == "Bytecodes" {
                checks_are_steps(&mut subject);
                arrays_agree_in_both_models(&subject);
            }
        }
    }
}

fn checks_are_steps(subject: &mut Subject) {
    let watch = Watch { terms: true, ..Watch::default() };
    let mut checks = |method, arguments: &[i32]| -> Vec<_> {
        let steps = subject.run(method, arguments.iter().map(|&it| Value::int(it)).collect(), &watch).steps;
        let check = |step| match step {
            Step::Branch(pathcomb_model::Branch { kind: BranchKind::Check(kind), taken, .. }) => {
                Some((kind, taken))
            }
            _ => None,
        };
        steps.into_iter().filter_map(check).collect()
    };
    assert_eq!(checks("divides", &[1, 0]), [(FindingKind::DivisionByZero, false)]);
    assert_eq!(
        checks("arrayTable", &[0]),
        [(FindingKind::OutOfBounds, true), (FindingKind::DivisionByZero, true)]
    );
    assert_eq!(
        checks("arrayMade", &[1, -1, 0]),
        [(FindingKind::Exception, true), (FindingKind::Exception, false)]
    );
}

fn arrays_agree_in_both_models(subject: &Subject) {
    for model in [ArrayModel::Theory, ArrayModel::Cells] {
        let mut subject = subject.with_arrays(model);
        subject.agrees_everywhere(&Options {
            runs: 60,
            prefix: "array",
            extremes: 0.05,
            max_length: 6,
            ..Options::default()
        });
        let ints =
            intern(&mut subject.bindings.types, TypeBinding::Array(JavaType::Primitive(Primitive::Int)));
        let arguments =
            vec![Value::Collection(TypeId::at(ints), vec![Value::int(5); 3]), Value::int(1), Value::int(2)];
        let mut trace = subject.run("arrayCells", arguments, &Watch { terms: true, ..Watch::default() });
        let mut arena = Arena::new();
        trace.import(&mut arena).unwrap();
        let Some(Step::Branch(last)) = trace.steps.last() else { panic!("the divisor is not checked") };
        let selects = |&term: &_| matches!(arena.as_apply(term), Some((Op::Select, _)));
        assert_eq!(arena.reachable(&[last.condition]).iter().any(selects), model == ArrayModel::Theory);
    }
}
