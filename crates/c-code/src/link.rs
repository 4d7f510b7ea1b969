//! Joins units into one program.

use std::path::PathBuf;

use pathcomb_model::{RoutineId, Site, SiteId, SiteKind};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::debug_types::DebugTypes;
use crate::ir::{Item, Linkage, Place, Symbol, SymbolId, Value};
use crate::lower::{is_expanded, lower};
use crate::names::plain_name;
use crate::types::MAX_FIELDS;
use crate::{
    Address, CType, Code, Constant, Error, Function, FunctionId, Global, Module, ObjectId, Operand,
    dependence,
};

/// The program so far, with each constant and text once.
#[derive(Default)]
pub(crate) struct Program {
    pub code: Code,
    /// Without them, no bounds need lifting.
    pub has_field_bounds: bool,
    constants: FxHashMap<Constant, Operand>,
    texts: FxHashMap<String, u32>,
}

/// A unit, and what its symbols and files have become.
pub(crate) struct Linked<'a> {
    pub module: &'a Module,
    pub addresses: Vec<Option<Address>>,
    pub files: Vec<u32>,
}

/// A unit's index, and a symbol of it.
type Origin = (usize, SymbolId);

/// The bytes of all initial values together.
const MAX_INITIAL_BYTES: u64 = 1 << 28;

pub fn link(modules: &[&Module]) -> Result<Code, Error> {
    let mut program = Program::default();
    program.code.architecture = modules.first().map(|module| module.ir.architecture).unwrap_or_default();
    program.has_field_bounds = modules.iter().any(|module| module.ir.types.has_bounds());
    let symbol = |(unit, id): Origin| &modules[unit].ir.symbols[id];
    let chosen = choose(modules)?;
    let origins = chosen.iter().enumerate().flat_map(|(unit, origins)| {
        (0..origins.len()).map(move |id| (unit, id)).filter(|origin| origins[origin.1] == Some(*origin))
    });
    let (functions, globals): (Vec<_>, Vec<_>) = origins
        .filter(|&origin| {
            symbol(origin).linkage != Linkage::Optional && !matches!(symbol(origin).item, Item::Alias(_))
        })
        .partition(|&origin| matches!(symbol(origin).item, Item::Function(_)));
    let units = place(modules, &chosen, &[&functions[..], &globals].concat(), &mut program.code.files);
    let mut types = DebugTypes::new(&units);

    let mut budget = MAX_INITIAL_BYTES;
    let mut named_by_globals = Vec::new();
    for &(unit, id) in &globals {
        let (linked, symbol) = (&units[unit], symbol((unit, id)));
        let Item::Variable { ty, value, is_constant } = &symbol.item else { continue };
        named_by_globals.push(linked.objects_in(value));
        let global = Global {
            name: if symbol.linkage == Linkage::Private { String::new() } else { symbol.name.clone() },
            size: linked.module.ir.types.size(*ty),
            bytes: value.as_ref().and_then(|value| linked.initial_bytes(*ty, value, &mut budget)),
            is_constant: *is_constant,
            is_static: symbol.linkage >= Linkage::Static,
            unit,
            ty: types.of_global(unit, symbol),
            site: symbol.place.map(|place| program.site(SiteKind::Operation, linked, place, None)),
        };
        program.code.globals.push(global);
    }

    for (&(unit, id), index) in functions.iter().zip(0..) {
        let (linked, symbol) = (&units[unit], symbol((unit, id)));
        let Item::Function(definition) = &symbol.item else { continue };
        let has_body = !definition.blocks.is_empty();
        let operands = definition.statements().flat_map(|statement| statement.op.operands());
        let named = linked.objects_in(operands.map(|operand| &operand.value));
        let function = Function {
            name: if has_body { &symbol.name } else { plain_name(&symbol.name) }.to_owned(),
            symbol: symbol.name.clone(),
            is_static: symbol.linkage >= Linkage::Static,
            unit,
            place: symbol
                .place
                .filter(|_| has_body)
                .map(|place| (linked.files[place.file as usize], place.line)),
            signature: types.signature(unit, symbol, definition),
            is_variadic: definition.is_variadic,
            references: reached_functions(&named, functions.len(), &named_by_globals),
            globals: named
                .iter()
                .filter_map(|object| object.index().checked_sub(1 + functions.len()))
                .collect(),
            body: has_body.then(|| lower(&mut program, linked, symbol, definition, FunctionId(index))),
        };
        program.code.functions.push(function);
    }

    let mut code = program.code;
    code.headers = modules.iter().flat_map(|module| module.headers.clone()).collect();
    code.headers.sort();
    code.headers.dedup();
    code.enumerators = types.enumerators();
    types.read_named();
    types.intern(Code::byte(), 0);
    code.types = types.finish();
    if let Some(ty) = code.overgrown_type() {
        let name =
            if let CType::Record { tag: name, .. } | CType::Typedef { name, .. } = ty { name } else { "" };
        let reason = format!(
            "the type `{name}` is nested too deeply, or has more than {MAX_FIELDS} fields at all its levels"
        );
        return Err(Error::Refused { file: code.files[0].clone(), reason });
    }
    code.constructors = listed_functions(&code, &units, "llvm.global_ctors");
    code.destructors = listed_functions(&code, &units, "llvm.global_dtors");
    code.destructors.reverse();
    dependence::analyse(&mut code, &named_by_globals.concat());
    Ok(code)
}

fn is_needed(symbol: &Symbol) -> bool {
    match symbol.item {
        Item::Unknown => false,
        Item::Function(_) if symbol.linkage <= Linkage::Declared => {
            let name = plain_name(&symbol.name);
            symbol.is_used && !name.starts_with("__ubsan_") && !is_expanded(name)
        }
        _ => (symbol.is_used || symbol.linkage != Linkage::Private) && !symbol.name.starts_with("llvm."),
    }
}

/// For each symbol of each unit, the one that stands for it.
fn choose(modules: &[&Module]) -> Result<Vec<Vec<Option<Origin>>>, Error> {
    let all = || {
        let symbols = modules.iter().enumerate().flat_map(|(unit, module)| {
            module.ir.symbols.iter().enumerate().map(move |(id, symbol)| ((unit, id), symbol))
        });
        symbols.filter(|(_, symbol)| is_needed(symbol))
    };
    let defined: FxHashSet<&str> = (all().map(|(_, symbol)| symbol))
        .filter(|symbol| symbol.linkage > Linkage::Declared && symbol.linkage < Linkage::Static)
        .map(|symbol| &*symbol.name)
        .collect();
    let key = |name| if defined.contains(name) { name } else { plain_name(name) };
    let rank = |(unit, id): Origin| {
        let ir = &modules[unit].ir;
        let symbol = &ir.symbols[id];
        match symbol.item {
            Item::Variable { ty, .. } if symbol.linkage != Linkage::Weak => {
                (symbol.linkage, ir.types.size(ty))
            }
            _ => (symbol.linkage, 0),
        }
    };

    let mut best: FxHashMap<&str, Origin> = FxHashMap::default();
    for (origin, symbol) in all().filter(|(_, symbol)| symbol.linkage < Linkage::Static) {
        let held = best.entry(key(&symbol.name)).or_insert(origin);
        if *held != origin && rank(*held).0 == Linkage::Strong && symbol.linkage == Linkage::Strong {
            let [first, second] = [held.0, origin.0].map(|unit| modules[unit].source().to_owned());
            return Err(Error::Duplicate { name: symbol.name.clone(), first, second });
        }
        if rank(origin) > rank(*held) {
            *held = origin;
        }
    }
    let mut chosen: Vec<_> = modules.iter().map(|module| vec![None; module.ir.symbols.len()]).collect();
    for (origin, symbol) in all() {
        chosen[origin.0][origin.1] =
            Some(if symbol.linkage < Linkage::Static { best[key(&symbol.name)] } else { origin });
    }
    Ok(chosen)
}

/// Gives each symbol its address, and each file its index.
fn place<'a>(
    modules: &[&'a Module],
    chosen: &[Vec<Option<Origin>>],
    objects: &[Origin],
    files: &mut Vec<PathBuf>,
) -> Vec<Linked<'a>> {
    let mut index_of = |path: &PathBuf| {
        files.iter().position(|known| known == path).unwrap_or_else(|| {
            files.push(path.clone());
            files.len() - 1
        }) as u32
    };
    let mut units: Vec<_> = (modules.iter())
        .map(|module| Linked {
            module,
            addresses: Vec::new(),
            files: module.files.iter().map(&mut index_of).collect(),
        })
        .collect();
    let mut addresses: FxHashMap<Origin, Address> =
        objects.iter().zip(1..).map(|(&origin, id)| (origin, ObjectId(id).start())).collect();
    // An alias can name another one, so this goes on while there is news, up to a sane length of chain.
    for _ in 0..16 {
        for (linked, origins) in units.iter_mut().zip(chosen) {
            linked.addresses = origins.iter().map(|origin| addresses.get(&(*origin)?).copied()).collect();
        }
        let known = addresses.len();
        for &(unit, id) in chosen.iter().flatten().flatten() {
            let symbol = &modules[unit].ir.symbols[id];
            let address = match &symbol.item {
                Item::Alias(target) => {
                    units[unit].evaluate(target.ty, &target.value).map(|known| known.bits as u64)
                }
                _ => (symbol.linkage == Linkage::Optional).then_some(0),
            };
            addresses.extend(address.map(|address| ((unit, id), Address(address))));
        }
        if addresses.len() == known {
            break;
        }
    }
    units
}

fn reached_functions(
    named: &[ObjectId],
    count: usize,
    named_by_globals: &[Vec<ObjectId>],
) -> Vec<FunctionId> {
    let mut seen: FxHashSet<_> = named.iter().copied().collect();
    let (mut waiting, mut functions) = (named.to_vec(), Vec::new());
    while let Some(object) = waiting.pop() {
        match object.index().checked_sub(1 + count) {
            None => functions.push(FunctionId(object.0 - 1)),
            Some(global) => {
                let inner = named_by_globals.get(global).into_iter().flatten();
                waiting.extend(inner.filter(|&&inner| seen.insert(inner)));
            }
        }
    }
    functions.sort();
    functions
}

/// The constructors or the destructors, by priority.
fn listed_functions(code: &Code, units: &[Linked], list: &str) -> Vec<FunctionId> {
    let mut found = Vec::new();
    for linked in units {
        let list =
            linked.module.ir.symbols.iter().find(|symbol| symbol.name == list).map(|symbol| &symbol.item);
        let Some(Item::Variable { value: Some(Value::Aggregate(entries)), .. }) = list else { continue };
        found.extend(entries.iter().filter_map(|entry| {
            let Value::Aggregate(fields) = &entry.value else { return None };
            let [priority, function, ..] = &fields[..] else { return None };
            let address = Address(linked.evaluate(function.ty, &function.value)?.bits as u64);
            Some((priority.bits()?, code.function_at(address)?))
        }));
    }
    found.sort_by_key(|(priority, _)| *priority);
    found.into_iter().map(|(_, function)| function).collect()
}

impl Linked<'_> {
    /// The functions and globals that these values name, each once.
    fn objects_in<'a>(&self, values: impl IntoIterator<Item = &'a Value>) -> Vec<ObjectId> {
        let mut symbols = Vec::new();
        values.into_iter().for_each(|value| value.collect_symbols(&mut symbols));
        let addresses = symbols.into_iter().filter_map(|id| self.addresses[id]);
        let mut objects: Vec<_> = addresses.map(Address::object).filter(|object| object.0 > 0).collect();
        objects.sort();
        objects.dedup();
        objects
    }
}

impl Program {
    pub fn constant(&mut self, constant: Constant) -> Operand {
        *self.constants.entry(constant).or_insert_with_key(|constant| {
            self.code.constants.push(constant.clone());
            Operand::constant(self.code.constants.len() - 1)
        })
    }

    pub fn text(&mut self, text: &str) -> u32 {
        *self.texts.entry(text.to_owned()).or_insert_with(|| {
            self.code.texts.push(text.to_owned());
            self.code.texts.len() as u32 - 1
        })
    }

    pub fn site(
        &mut self,
        kind: SiteKind,
        unit: &Linked,
        place: Place,
        function: Option<FunctionId>,
    ) -> SiteId {
        let routine = function.map(|function| RoutineId(function.0));
        self.code.sites.push(Site { kind, file: unit.files[place.file as usize], line: place.line, routine });
        SiteId(self.code.sites.len() as u32 - 1)
    }
}
