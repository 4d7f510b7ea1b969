//! A lambda or an anonymous class for an interface that has no implementation.

use pathcomb_jvm_class::{JavaType, Member, Primitive, Signature};
use pathcomb_jvm_script::{Scalar, Variable};

use super::body::Body;
use super::literal;
use crate::discover::{Generic, Method, OBJECT, Scope};

impl Body<'_> {
    pub(super) fn stand_in(&self, variable: Variable, answers: &[(Member, Variable)]) -> String {
        let (spelling, library) = (self.spelling, self.spelling.library);
        let ty = self.declared(variable).unwrap_or(JavaType::class(OBJECT));
        let answer_to = |method: &Method| {
            let parameters = |member: &Member| member.descriptor.split(')').next().map(str::to_owned);
            let is_it =
                |it: &Member| it.name == method.member.name && parameters(it) == parameters(&method.member);
            answers.iter().find(|(member, _)| is_it(member)).map(|(_, value)| self.term(*value).text.clone())
        };
        let is_objects = |method: &Method| {
            library
                .class(OBJECT)
                .is_some_and(|it| it.method(&method.member.name, &method.member.descriptor).is_some())
        };
        let mut methods = library.methods(&ty);
        methods.retain(|(method, _)| {
            answer_to(method).is_some() || method.code.is_none() && !is_objects(method)
        });
        let value = |method: &Method, result: Option<&JavaType>| {
            result.map(|ty| answer_to(method).unwrap_or_else(|| plainest(ty)))
        };
        if let [(method, scope)] = &methods[..]
            && method.code.is_none()
            && method.class.signature_of(method).is_some_and(|it| it.variables.is_empty())
        {
            // A lambda's parameters may not hide the variables around it.
            let mut locals = self.locals.clone();
            let names: Vec<String> =
                method.class.parameter_names(method).iter().map(|it| locals.fresh(it)).collect();
            let parameters =
                if let [only] = &names[..] { only.clone() } else { format!("({})", names.join(", ")) };
            let result = self.signature(method, scope, spelling.is_raw(&ty)).result;
            return format!("{parameters} -> {}", value(method, result.as_ref()).unwrap_or("{}".into()));
        }
        let write = |(method, scope): &(Method, Scope)| {
            let (signature, mut locals) =
                (self.signature(method, scope, spelling.is_raw(&ty)), self.locals.clone());
            let named = signature.parameters.iter().zip(method.class.parameter_names(method));
            let parameters: Vec<_> =
                named.map(|(ty, name)| format!("{} {}", spelling.ty(ty), locals.fresh(&name))).collect();
            let result = signature.result.as_ref().map_or("void".into(), |ty| spelling.ty(ty));
            let block = value(method, signature.result.as_ref())
                .map_or("{}".into(), |it| format!("{{ return {it}; }}"));
            format!(
                "\n    @Override public {result} {}({}) {block}",
                method.member.name,
                parameters.join(", ")
            )
        };
        let members: String = methods.iter().map(write).collect();
        format!("new {}() {{{members}{}}}", spelling.ty(&ty), if members.is_empty() { "" } else { "\n" })
    }

    /// One that overrides the method. Where plain types cannot spell its own, its erasure does.
    fn signature(&self, method: &Method, scope: &Scope, is_raw: bool) -> Signature {
        let erased = Signature::parse(&method.member.descriptor);
        let erased = erased.unwrap_or(Signature { parameters: Vec::new(), result: None });
        let Some(generic) = method.class.signature_of(method).filter(|_| !is_raw) else { return erased };
        let is_wildcard = |part: &Generic| matches!(part, Generic::Wildcard(_));
        let is_plain =
            generic.variables.is_empty() && !generic.parameters.iter().any(|it| it.has_part(&is_wildcard));
        let resolve = |generic: &Generic| {
            let ty = generic.resolve(scope);
            if is_plain { ty } else { crate::discover::erasure(&ty) }
        };
        match generic.variables.is_empty() {
            true => Signature {
                parameters: generic.parameters.iter().map(resolve).collect(),
                result: generic.result.as_ref().map(resolve),
            },
            false => erased,
        }
    }
}

fn plainest(ty: &JavaType) -> String {
    match ty {
        JavaType::Primitive(Primitive::Float | Primitive::Double) => "0".into(),
        JavaType::Primitive(primitive) => literal::element(Scalar::Whole(*primitive, 0)),
        _ => "null".into(),
    }
}
