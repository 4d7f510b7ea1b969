//! Stand-ins for the nodes of a linked structure whose class the module does not know.

use std::collections::BTreeSet;

use pathcomb_model::ShapeId;

use super::Builder;
use super::facts::ParameterId;
use super::syntax::{Definition, Expr};
use super::tables::Basic;

impl Builder<'_> {
    /// Linked namespaces, if the function walks on from this parameter and no class of the project would serve.
    pub fn node_shape(&mut self, id: ParameterId) -> Option<ShapeId> {
        let facts = self.facts;
        let body = facts.body(id.0)?;
        let links = links(body);
        if links.is_empty() {
            return None;
        }
        let mut nodes = BTreeSet::from([facts.parameter(id).name.as_str()]);
        let is_node = |nodes: &BTreeSet<&str>, expr: &Expr| {
            route(expr).is_some_and(|(start, hops)| {
                nodes.contains(start) && hops.iter().all(|hop| links.contains(hop))
            })
        };
        while let Some(variable) = (body.assignments().filter(|(_, value)| is_node(&nodes, value)))
            .find_map(|(place, _)| place.name().filter(|name| !nodes.contains(name)))
        {
            nodes.insert(variable);
        }
        let attribute = |expr: &'_ Expr| match expr {
            Expr::Attribute(base, name) if is_node(&nodes, base) => Some(name.clone()),
            _ => None,
        };
        let names: BTreeSet<String> = body.expressions().filter_map(attribute).collect();
        let has_methods = body
            .expressions()
            .any(|expr| matches!(expr, Expr::Call(callee, ..) if attribute(callee).is_some()));
        if has_methods
            || !names.iter().any(|name| links.contains(name.as_str()))
            || facts.own_classes().any(|class| names.is_subset(&self.instance_members(class)))
        {
            return None;
        }
        let (link, none) = (self.tables.unknown(), self.tables.none_shape());
        let fields = names
            .iter()
            .map(|name| if links.contains(name.as_str()) { link } else { self.tables.unknown() })
            .collect();
        let node = self.tables.record(Basic::Namespace, names.into_iter().collect(), fields);
        let optional = self.tables.choice([none, node]);
        self.tables.redefine(link, optional);
        Some(node)
    }
}

/// The attributes along which the function steps, as in `node = node.next`, or recurses.
fn links(body: &Definition) -> BTreeSet<&str> {
    let steps = body
        .assignments()
        .filter_map(|(place, value)| route(value).filter(|(start, _)| place.is_name(start)));
    let recursions = body.expressions().flat_map(|expr| match expr {
        Expr::Call(callee, arguments, _) if callee.last_name() == Some(body.short_name()) => &arguments[..],
        _ => &[],
    });
    let descents = recursions.filter_map(route).filter(|(start, hops)| {
        hops.len() == 1 && *start != "self" && body.parameters.iter().any(|parameter| parameter == start)
    });
    steps.chain(descents).flat_map(|(_, hops)| hops).collect()
}

/// The variable and the attributes of an expression such as `a.b.c`.
fn route(expr: &Expr) -> Option<(&str, Vec<&str>)> {
    match expr {
        Expr::Name(name) => Some((name, Vec::new())),
        Expr::Attribute(base, name) => {
            let (start, mut hops) = route(base)?;
            hops.push(name);
            Some((start, hops))
        }
        _ => None,
    }
}
