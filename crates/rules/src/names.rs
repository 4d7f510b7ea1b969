//! Checks the names in the rules against what a front end has found.

use pathcomb_model::{RuleSubject, SubjectMethod};

use crate::error::{Parsed, Problem, RuleError, problem, suggestion};
use crate::rule::{Rule, Rules};
use crate::watched::{Access, Root};

impl Rules {
    /// Says which name of a rule its subject lacks.
    pub fn check(&self, subject: &RuleSubject) -> Result<(), RuleError> {
        let rule = &self.rules[subject.rule as usize];
        rule.check(subject).map_err(|problem| self.sources[rule.places.source].error(problem))
    }

    /// The error for a rule whose subject no file has.
    pub fn unknown_subject(&self, rule: usize, possible: &[String]) -> RuleError {
        let rule = &self.rules[rule];
        let (name, subject) = (&rule.name, &rule.watched.subject);
        let cause = if subject.is_empty() {
            format!("the rule `{name}` needs a `subject`, unless it is about the functions of a C program")
        } else {
            format!("the targets neither define nor use `{subject}`{}", suggestion(subject, possible))
        };
        self.sources[rule.places.source].error(Problem(rule.places.subject, cause))
    }

    /// One for each rule that no run could break.
    pub fn warnings(&self) -> Vec<RuleError> {
        let warning = |rule: &Rule| {
            let cause = format!(
                "no calls can break the rule `{}`; an `F` or `U` that is unfinished when a run ends is no violation",
                rule.name
            );
            self.sources[rule.places.source].error(Problem(rule.places.body, cause))
        };
        self.rules.iter().filter(|rule| rule.distance(0).is_none()).map(warning).collect()
    }
}

impl Rule {
    fn check(&self, subject: &RuleSubject) -> Parsed<()> {
        let watched = &self.watched;
        for (index, method) in watched.methods.iter().enumerate() {
            let name = &method.name;
            let overloads: Vec<_> = subject.methods.iter().filter(|found| found.name == *name).collect();
            if overloads.is_empty() {
                let advice = suggestion(name, subject.methods.iter().map(|found| &found.name));
                let cause = match &*watched.subject {
                    "" => format!("the program has no function `{name}`{advice}"),
                    owner => format!("`{owner}` has no method `{name}`{advice}"),
                };
                return problem(self.places.methods[index], cause);
            }
            if let Some(handle) = method.handle.as_ref().filter(|handle| *handle != "result")
                && let Some(known) = parameters(&overloads).filter(|known| !known.contains(&handle))
            {
                let cause = format!("`{name}` has no parameter `{handle}`{}", suggestion(handle, known));
                return problem(self.places.handles[index], cause);
            }
            self.check_readings(index, name, &overloads, subject)?;
        }
        if watched.any_method.is_some() {
            for method in subject.methods.iter().filter(|method| !method.name.starts_with('_')) {
                self.check_readings(0, &method.name, &[method], subject)?;
            }
        }
        Ok(())
    }

    fn check_readings(
        &self,
        method: usize,
        name: &str,
        overloads: &[&SubjectMethod],
        subject: &RuleSubject,
    ) -> Parsed<()> {
        for (reading, place) in self.carried[method].iter().map(|&index| &self.conditions.readings[index]) {
            match (&reading.root, reading.steps.first(), parameters(overloads), &subject.fields) {
                (Root::Name(wanted), _, Some(known), _)
                    if !known.contains(&wanted) && !subject.globals.contains(wanted) =>
                {
                    let is_elsewhere = subject
                        .methods
                        .iter()
                        .flat_map(|other| other.parameters.iter().flatten())
                        .any(|it| it == wanted);
                    let advice = if is_elsewhere {
                        "; say which method the condition is for, as in `method -> {…}`".to_owned()
                    } else if subject.fields.iter().flatten().any(|field| field == wanted) {
                        format!("; did you mean `self.{wanted}`?")
                    } else {
                        suggestion(wanted, known)
                    };
                    return problem(*place, format!("`{name}` has no parameter `{wanted}`{advice}"));
                }
                (Root::Receiver, Some(Access::Field(wanted)), _, Some(known)) if !known.contains(wanted) => {
                    let owner = &self.watched.subject;
                    return problem(
                        *place,
                        format!("`{owner}` has no field `{wanted}`{}", suggestion(wanted, known)),
                    );
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// Those of all overloads, if they are known.
fn parameters<'s>(overloads: &[&'s SubjectMethod]) -> Option<Vec<&'s String>> {
    let lists: Option<Vec<_>> = overloads.iter().map(|method| method.parameters.as_ref()).collect();
    Some(lists?.into_iter().flatten().collect())
}
