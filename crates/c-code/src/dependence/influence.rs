//! The graph of what has a say in what.

use super::Shape;
use super::library::{Behaviour, behaviour};
use crate::{Address, Body, Call, Code, Constant, FunctionId, Instruction, ObjectId, Operand, Register};

type Node = usize;

const INPUT: Node = 0;
/// The heap, and each local and global whose address gets away.
const MEMORY: Node = 1;
/// Nothing has a say in it: memory that cannot change.
const FIXED: Node = 2;
/// All calls through pointers meet all functions whose address is taken, in this node and a function's three.
const ANY_ARGUMENT: Node = 3;
const ANY_CALLEE: Node = 4;
const GLOBALS: Node = 7;

/// The three nodes that each function has, as distances from the first.
const RESULT: Node = 0;
/// Whether inputs decide that it is called.
const CONTEXT: Node = 1;
/// Whether anything in it, or in what it calls, is dependent.
pub const ACTIVE: Node = 2;

/// Where the nodes of one function start.
#[derive(Clone, Copy, Default)]
pub struct Nodes {
    pub function: Node,
    pub registers: Node,
    pub slots: Node,
    /// For each instruction, whether it is dependent, and then whether paths may part within it.
    pub instructions: Node,
    /// For each block, whether inputs decide that it runs, and then whether the function's own slots show that.
    pub blocks: Node,
}

pub struct Reach {
    nodes: Vec<Nodes>,
    is_reached: Vec<bool>,
}

impl Reach {
    pub fn is_active(&self, function: FunctionId) -> bool {
        self.is_reached[self.nodes[function.index()].function + ACTIVE]
    }

    pub fn has_register(&self, function: FunctionId, register: Register) -> bool {
        self.is_reached[self.nodes[function.index()].registers + register as usize]
    }

    pub fn has_instruction(&self, function: FunctionId, index: usize) -> bool {
        self.is_reached[self.nodes[function.index()].instructions + 2 * index]
    }

    pub fn may_fork(&self, function: FunctionId, index: usize) -> bool {
        self.is_reached[self.nodes[function.index()].instructions + 2 * index + 1]
    }
}

pub struct Influence<'a> {
    code: &'a Code,
    nodes: Vec<Nodes>,
    node_count: usize,
    edges: Vec<(u32, u32)>,
    /// For each function without a body.
    behaviours: Vec<Option<Behaviour>>,
    is_called: Vec<bool>,
    is_address_taken: Vec<bool>,
    /// Of the function at hand.
    pub own: Nodes,
    /// For each of its registers, the slot or global that it always points into.
    targets: Vec<Option<Node>>,
}

impl<'a> Influence<'a> {
    pub(super) fn reach(code: &'a Code, shapes: &[Option<Shape>], stored: &[ObjectId]) -> Reach {
        let count = code.functions.len();
        let mut graph = Influence {
            code,
            nodes: Vec::new(),
            node_count: GLOBALS + code.globals.len(),
            edges: Vec::new(),
            behaviours: code
                .functions
                .iter()
                .map(|function| function.body.is_none().then(|| behaviour(&function.name)))
                .collect(),
            is_called: vec![false; count],
            is_address_taken: vec![false; count],
            own: Nodes::default(),
            targets: Vec::new(),
        };
        for (function, shape) in code.functions.iter().zip(shapes) {
            let mut nodes = Nodes { function: graph.add_nodes(3), ..Nodes::default() };
            if let (Some(body), Some(shape)) = (&function.body, shape) {
                nodes.registers = graph.add_nodes(body.widths.len());
                nodes.slots = graph.add_nodes(body.slots.len());
                nodes.instructions = graph.add_nodes(2 * body.instructions.len());
                nodes.blocks = graph.add_nodes(2 * shape.flow.blocks.len());
            }
            graph.nodes.push(nodes);
        }
        for (index, (function, shape)) in code.functions.iter().zip(shapes).enumerate() {
            if let (Some(body), Some(shape)) = (&function.body, shape) {
                graph.own = graph.nodes[index];
                graph.data(body, shape);
                graph.control(body, shape);
            }
        }
        stored.iter().for_each(|object| graph.let_go(object.start()));
        graph.entries();
        graph.spread()
    }

    pub fn add_nodes(&mut self, count: usize) -> Node {
        self.node_count += count;
        self.node_count - count
    }

    pub fn edge(&mut self, from: Node, to: Node) {
        if to != FIXED {
            self.edges.push((from as u32, to as u32));
        }
    }

    fn spread(mut self) -> Reach {
        self.edges.sort_unstable();
        let mut is_reached = vec![false; self.node_count];
        let mut waiting = vec![INPUT as u32];
        while let Some(node) = waiting.pop() {
            if !std::mem::replace(&mut is_reached[node as usize], true) {
                let edges = &self.edges[self.edges.partition_point(|edge| edge.0 < node)..];
                waiting.extend(edges.iter().take_while(|edge| edge.0 == node).map(|edge| edge.1));
            }
        }
        Reach { nodes: self.nodes, is_reached }
    }

    /// Connects what can be reached from outside, or through a pointer.
    fn entries(&mut self) {
        let code = self.code;
        let has_main =
            code.functions.iter().any(|function| function.name == "main" && function.body.is_some());
        for (index, function) in code.functions.iter().enumerate() {
            let (nodes, is_address_taken) = (self.nodes[index], self.is_address_taken[index]);
            let parameters = 0..function.body.as_ref().map_or(0, |body| body.parameter_count as usize);
            // A static function that nothing calls is a header's, and so a target.
            if !self.is_called[index] || !has_main && (!function.is_static || is_address_taken) {
                parameters.clone().for_each(|parameter| self.edge(INPUT, nodes.registers + parameter));
                if !has_main {
                    self.edge(INPUT, nodes.function + CONTEXT);
                }
            }
            if is_address_taken {
                parameters.for_each(|parameter| self.edge(ANY_ARGUMENT, nodes.registers + parameter));
                self.edge(ANY_CALLEE + CONTEXT, nodes.function + CONTEXT);
                for part in [RESULT, ACTIVE] {
                    let from = match &self.behaviours[index] {
                        Some(behaviour) => {
                            if behaviour.is_source {
                                INPUT
                            } else {
                                ANY_ARGUMENT
                            }
                        }
                        None => nodes.function + part,
                    };
                    self.edge(from, ANY_CALLEE + part);
                }
            }
        }
        for (index, global) in code.globals.iter().enumerate() {
            if global.bytes.is_none() && !matches!(&*global.name, "stdin" | "stdout" | "stderr") {
                self.edge(INPUT, GLOBALS + index);
            }
        }
    }

    fn address(&self, operand: Operand) -> Option<Address> {
        match self.code.constants.get(operand.index()).filter(|_| operand.is_constant())? {
            Constant::Bits(bits) => Some(Address(*bits as u64)),
            Constant::Narrowed(address, _) => Some(*address),
            Constant::Undefined(_) => None,
        }
    }

    fn global_at(&self, address: Address) -> Option<Node> {
        let index = address.object().index().checked_sub(1 + self.code.functions.len())?;
        Some(if self.code.globals.get(index)?.is_constant { FIXED } else { GLOBALS + index })
    }

    /// The slot or global that an operand always points into.
    fn target(&self, operand: Operand) -> Option<Node> {
        match operand.as_register() {
            Some(register) => self.targets[register as usize],
            None => self.global_at(self.address(operand)?),
        }
    }

    fn memory(&self, pointer: Operand) -> Node {
        self.target(pointer).unwrap_or(if pointer.is_constant() { FIXED } else { MEMORY })
    }

    /// Notes that an address goes where we do not follow it.
    fn let_go(&mut self, address: Address) {
        match self.code.function_at(address) {
            Some(function) => self.is_address_taken[function.index()] = true,
            None => self.join_memory(self.global_at(address)),
        }
    }

    fn escape(&mut self, operand: Operand) {
        match self.address(operand) {
            Some(address) => self.let_go(address),
            None => self.join_memory(self.target(operand)),
        }
    }

    fn join_memory(&mut self, class: Option<Node>) {
        if let Some(class) = class {
            self.edge(class, MEMORY);
            self.edge(MEMORY, class);
        }
    }

    fn flow(&mut self, from: Operand, to: Node) {
        if let Some(register) = from.as_register() {
            self.edge(self.own.registers + register as usize, to);
        }
    }

    fn write(&mut self, pointer: Operand, cause: Node, block: Node) {
        let class = self.memory(pointer);
        self.edge(cause, class);
        if (self.own.slots..self.own.instructions).contains(&class) {
            self.edge(block + 1, class);
        } else {
            self.edge(block, class);
            self.edge(self.own.function + CONTEXT, class);
        }
    }

    fn find_targets(&mut self, body: &Body) {
        let mut writes = vec![0u32; body.widths.len()];
        writes[..body.parameter_count as usize].fill(1);
        (0..body.instructions.len())
            .flat_map(|index| body.written_registers(index))
            .for_each(|register| writes[register as usize] += 1);
        self.targets = vec![None; body.widths.len()];
        for instruction in &body.instructions {
            let (to, target) = match *instruction {
                Instruction::Local { to, slot } => (to, Some(self.own.slots + slot as usize)),
                Instruction::Offset { to, base, .. }
                | Instruction::Narrow { to, base, .. }
                | Instruction::Copy { to, from: base } => (to, self.target(base)),
                _ => continue,
            };
            self.targets[to as usize] = target.filter(|_| writes[to as usize] == 1);
        }
    }

    fn data(&mut self, body: &Body, shape: &Shape) {
        self.find_targets(body);
        let own = self.own;
        for (block, range) in shape.flow.blocks.iter().enumerate() {
            for index in range.clone() {
                let (node, block) = (own.instructions + 2 * index, own.blocks + 2 * block);
                self.edge(node, own.function + ACTIVE);
                body.read_operands(index, |operand| self.flow(operand, node));
                let instruction = body.instructions[index];
                let results = match instruction {
                    Instruction::Call(call) => self.call(&body.calls[call as usize], node, block),
                    _ => node,
                };
                for register in body.written_registers(index) {
                    self.edge(results, own.registers + register as usize);
                    self.edge(own.registers + register as usize, node);
                }
                match instruction {
                    Instruction::Load { address, .. } => self.edge(self.memory(address), node),
                    Instruction::Store { address, value, .. } => {
                        self.escape(value);
                        self.write(address, node, block);
                    }
                    Instruction::Local { to, slot } if self.targets[to as usize].is_none() => {
                        self.join_memory(Some(own.slots + slot as usize));
                    }
                    Instruction::Offset { to, .. }
                    | Instruction::Narrow { to, .. }
                    | Instruction::Copy { to, .. }
                        if self.targets[to as usize].is_some() => {}
                    Instruction::Call(_) | Instruction::Compare { .. } => {}
                    _ => body.read_operands(index, |operand| self.escape(operand)),
                }
                if let Instruction::Return { .. } = instruction {
                    self.edge(node, own.function + RESULT);
                }
            }
        }
    }

    /// Gives the node that the results follow.
    fn call(&mut self, call: &Call, node: Node, block: Node) -> Node {
        let forks = node + 1;
        self.edge(forks, node);
        let callee = self.address(call.callee).and_then(|address| self.code.function_at(address));
        if let Some(Behaviour { is_source, written }) =
            callee.and_then(|callee| self.behaviours[callee.index()].as_ref())
        {
            let written = written.clone();
            if *is_source {
                self.edge(INPUT, forks);
            }
            for (index, argument) in
                call.arguments.iter().enumerate().filter(|(_, argument)| argument.is_pointer)
            {
                self.edge(self.memory(argument.value), node);
                if written.contains(&index) {
                    self.write(argument.value, node, block);
                }
                if let Some(function) =
                    self.address(argument.value).and_then(|address| self.code.function_at(address))
                {
                    self.is_address_taken[function.index()] = true;
                }
            }
            return node;
        }

        let function = callee.map_or(ANY_CALLEE, |callee| self.nodes[callee.index()].function);
        let parameters = callee.and_then(|callee| {
            self.is_called[callee.index()] |= function != self.own.function;
            Some((
                self.nodes[callee.index()].registers,
                self.code.function(callee).body.as_ref()?.parameter_count as usize,
            ))
        });
        for (index, argument) in call.arguments.iter().enumerate() {
            self.escape(argument.value);
            let parameter = parameters
                .map_or(ANY_ARGUMENT, |(first, count)| if index < count { first + index } else { MEMORY });
            self.flow(argument.value, parameter);
        }
        for cause in [block, self.own.function + CONTEXT] {
            self.edge(cause, function + CONTEXT);
        }
        for effect in [function + CONTEXT, function + RESULT, forks] {
            self.flow(call.callee, effect);
        }
        self.edge(function + ACTIVE, forks);
        function + RESULT
    }
}
