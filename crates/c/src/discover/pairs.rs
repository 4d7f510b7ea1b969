//! Which parameters or fields say how much a pointer points to.

use pathcomb_c_code::{CType, CTypeId, Code, FunctionId};

use super::flow::Subject;
use super::kinds::Kinds;
use super::members::{Member, Role};
use super::names::{self, Measure, Measuring};
use super::usage::{Analysis, Usage};

/// How many wrappers are looked through for a pair.
const MAX_DEPTH: u32 = 3;

struct Pairing<'a> {
    code: &'a Code,
    members: &'a [Member],
    /// Pointers and numbers that the code uses together.
    evidence: &'a [(usize, usize)],
    roles: Vec<Role>,
}

pub fn of_parameters(code: &Code, analysis: &Analysis<'_>, function: FunctionId) -> Vec<Role> {
    parameter_roles(code, analysis, function, MAX_DEPTH)
}

fn parameter_roles(code: &Code, analysis: &Analysis<'_>, function: FunctionId, depth: u32) -> Vec<Role> {
    let own = |subject: Subject| match subject {
        Subject::Parameter(owner, index) | Subject::Pointee(owner, index) if owner == function => Some(index),
        _ => None,
    };
    let mut evidence = Vec::new();
    if let Some(events) = analysis.events.get(&function) {
        evidence.extend(events.bounds.iter().filter_map(|&(pointer, number)| own(pointer).zip(own(number))));
        for (callee, subjects) in events.forwards.iter().filter(|_| depth > 0) {
            let given = |index: usize| subjects[index].and_then(own);
            if (0..subjects.len()).filter_map(given).count() < 2 {
                continue;
            }
            for (pointer, role) in parameter_roles(code, analysis, *callee, depth - 1).into_iter().enumerate()
            {
                if let Role::Sized(number) = role {
                    evidence.extend(given(pointer).zip(given(number)));
                }
            }
        }
    }
    let members = Member::parameters(code, analysis, function);
    let mut pairing =
        Pairing { code, members: &members, evidence: &evidence, roles: vec![Role::Alone; members.len()] };
    pairing.pair_ends();
    pairing.pair_capacities();
    pairing.pair_where(|pairing, pointer, number| pairing.is_named_for(pointer, number));
    pairing.pair_neighbours();
    pairing.pair_where(Pairing::is_evident);
    pairing.loosen(&code.function(function).name);
    pairing.confine_cursors();
    pairing.roles
}

pub fn of_fields(code: &Code, members: &[Member]) -> Vec<Role> {
    let mut pairing = Pairing { code, members, evidence: &[], roles: vec![Role::Alone; members.len()] };
    pairing.pair_ends();
    let is_capacity = |pairing: &Pairing<'_>, number| pairing.measure(number) == Some(Measure::Capacity);
    let is_near = |pairing: &Pairing<'_>, pointer: usize, number: usize| {
        let is_text = pairing.is_text(pointer) && !members[pointer].usage.is_indexed;
        let is_length = pairing.measure(number) == Some(Measure::Length) && pointer.abs_diff(number) == 1;
        let is_general = names::measuring(&members[number].name).is_some_and(|it| it.is_general());
        let is_unlike_count = !pairing.is_text(pointer) || pairing.measure(number) != Some(Measure::Count);
        is_general && pairing.roles[number] == Role::Alone && is_unlike_count && (!is_text || is_length)
    };
    pairing.pair_where(|it, pointer, number| is_capacity(it, number) && it.is_named_for(pointer, number));
    pairing.pair_where(|it, pointer, number| is_capacity(it, number) && is_near(it, pointer, number));
    pairing.pair_where(|it, pointer, number| it.is_named_for(pointer, number));
    pairing.pair_where(|it, pointer, number| pointer.abs_diff(number) == 1 && is_near(it, pointer, number));
    pairing.pair_where(is_near);
    pairing.loosen("");
    pairing.confine_fields();
    pairing.roles
}

impl Pairing<'_> {
    /// The type of the items and their usage, if the member may point to several.
    fn items(&self, index: usize) -> Option<(CTypeId, Usage)> {
        let (code, member) = (self.code, &self.members[index]);
        let (mut item, mut usage) = (code.pointee(member.ty)?, member.usage);
        if member.is_cursor(code) {
            (item, usage) = (code.pointee(item)?, member.inner);
        }
        let is_array = match code.plain(item) {
            CType::Function { .. } => false,
            CType::Record { .. } => usage.is_indexed && !code.is_file(item) && code.size_of(item) > 0,
            CType::Void => usage.is_dereferenced() || usage.is_lost || usage.is_kept,
            _ => {
                code.is_byte(item)
                    || code.is_character(item)
                    || usage.is_indexed
                    || usage.is_lost
                    || usage.is_kept
            }
        };
        is_array.then_some((item, usage))
    }

    fn is_text(&self, index: usize) -> bool {
        self.items(index).is_some_and(|(item, _)| self.code.is_character(item))
    }

    fn is_free_pointer(&self, index: usize) -> bool {
        self.roles.get(index) == Some(&Role::Alone) && self.items(index).is_some()
    }

    /// An integer, or a pointer to one that is read.
    fn is_number(&self, index: usize) -> bool {
        let member = &self.members[index];
        let is_cell = |ty| self.code.is_number(ty) && !self.code.is_byte(ty) && !member.usage.is_indexed;
        self.code.is_number(member.ty)
            || self.code.pointee(member.ty).is_some_and(is_cell)
                && member.usage.is_read
                && !member.usage.is_written_first
    }

    fn measuring(&self, index: usize) -> Option<Measuring> {
        names::measuring(&self.members.get(index)?.name).filter(|_| self.is_number(index))
    }

    fn measure(&self, index: usize) -> Option<Measure> {
        self.measuring(index).map(|measuring| measuring.measure)
    }

    fn pair(&mut self, pointer: usize, number: usize) {
        (self.roles[pointer], self.roles[number]) = (Role::Sized(number), Role::Count);
    }

    fn pair_where(&mut self, fits: impl Fn(&Self, usize, usize) -> bool) {
        for pointer in 0..self.members.len() {
            let is_open = |number: usize| matches!(self.roles[number], Role::Alone | Role::Count);
            let numbers =
                (0..self.members.len()).filter(|&number| number != pointer && self.is_number(number));
            let fitting = numbers.filter(|&number| is_open(number) && self.is_free_pointer(pointer));
            let best = fitting.filter(|&number| fits(self, pointer, number));
            if let Some(number) =
                best.min_by_key(|&number| (self.measure(number).is_none(), number.abs_diff(pointer)))
            {
                self.pair(pointer, number);
            }
        }
    }

    fn pair_ends(&mut self) {
        for end in (0..self.members.len()).filter(|&end| names::is_end(&self.members[end].name)) {
            let code = self.code;
            let Some(item) = code.pointee(self.members[end].ty).map(|ty| code.bare(ty)) else { continue };
            let is_start = |&start: &usize| {
                let (own, other) = (&self.members[start], &self.members[end]);
                // The code may walk it with a pointer of its own. Two points of a line are both read.
                let is_named_so = names::has_word(&own.name, &["start", "begin"])
                    && names::has_word(&other.name, &["end"])
                    && !other.usage.is_dereferenced()
                    && code.pointed_record(own.ty) == Some(item)
                    && code.size_of(item) > 0
                    && code.fields(item).iter().all(|field| code.pointed_record(field.ty) != Some(item));
                self.roles[start] == Role::Alone
                    && (is_named_so || self.items(start).is_some_and(|(own, _)| code.bare(own) == item))
            };
            // The last item may be meant, rather than the place after it.
            let usage = self.members[end].usage;
            let is_item = usage.is_dereferenced()
                && !usage.reaches_back
                && names::has_word(&self.members[end].name, &["last"]);
            if let Some(start) = (0..end).rev().find(is_start).filter(|_| !is_item) {
                (self.roles[start], self.roles[end]) = (Role::Sized(end), Role::End(start));
            }
        }
    }

    fn is_named_for(&self, pointer: usize, number: usize) -> bool {
        let name = &self.members[pointer].name;
        self.roles[number] == Role::Alone
            && (names::counts(&self.members[number].name, name)
                || self.measuring(number).is_some_and(|measuring| measuring.names(name)))
    }

    /// A destination with two numbers, of which one says how much it holds and the other how much would fit.
    fn pair_capacities(&mut self) {
        for pointer in 0..self.members.len() {
            let is_written =
                self.is_free_pointer(pointer) && self.items(pointer).is_some_and(|(_, it)| it.is_written);
            let measure = |number: usize| {
                let is_own = |it: &Measuring| it.is_general() || it.names(&self.members[pointer].name);
                self.measuring(number).filter(is_own).map(|it| it.measure)
            };
            let (first, second) = (pointer + 1, pointer + 2);
            let (room, used) = match (measure(first), measure(second)) {
                _ if !is_written || self.has_item_size(pointer) => continue,
                (Some(Measure::Capacity), Some(_)) | (Some(Measure::Size), Some(Measure::Length)) => {
                    (first, second)
                }
                (Some(_), Some(Measure::Capacity)) | (Some(Measure::Length), Some(Measure::Size)) => {
                    (second, first)
                }
                _ => continue,
            };
            self.pair(pointer, room);
            self.roles[used] = Role::Within(pointer);
        }
    }

    /// Whether it is a `void *` whose size is a product, as that of `qsort` is.
    fn has_item_size(&self, pointer: usize) -> bool {
        let is_size = |index: usize| {
            self.measure(index) == Some(Measure::Size)
                || self.members.get(index).is_some_and(|it| names::is_dimension(&it.name))
        };
        let is_count = |index: usize| {
            matches!(self.measure(index), Some(Measure::Count | Measure::Any | Measure::Length))
        };
        let all = || 0..self.members.len();
        let is_product = is_size(pointer + 1) && is_count(pointer + 2)
            || is_count(pointer + 1) && is_size(pointer + 2)
            || all().any(is_count)
                && all().any(|index| is_size(index) && names::is_of_item(&self.members[index].name));
        is_product && self.items(pointer).is_some_and(|(item, _)| *self.code.plain(item) == CType::Void)
    }

    /// Where a function adds items, or their size is a parameter, the count is not the size of the array.
    fn loosen(&mut self, function: &str) {
        for pointer in 0..self.members.len() {
            let (Role::Sized(number), Some((item, usage))) = (self.roles[pointer], self.items(pointer))
            else {
                continue;
            };
            if self.roles[number] != Role::Count {
                continue;
            }
            let is_updated = self.code.pointee(self.members[number].ty).is_some()
                && self.members[number].usage.is_written
                && (usage.is_read || !self.code.is_byte(item));
            let adds =
                names::adds(function) && !self.code.is_byte(item) || is_updated && !names::removes(function);
            let grows = adds && usage.is_written && self.measure(number) != Some(Measure::Capacity);
            if grows || self.has_item_size(pointer) {
                self.roles[pointer] = Role::Alone;
                if !self.roles.contains(&Role::Sized(number)) {
                    self.roles[number] = Role::Within(pointer);
                }
            }
        }
    }

    /// A position that is passed by reference is one that earlier calls have advanced.
    fn confine_cursors(&mut self) {
        for number in 0..self.members.len() {
            let member = &self.members[number];
            let is_cursor = self.code.pointee(member.ty).is_some()
                && self.is_number(number)
                && names::is_position(&member.name);
            let is_array =
                |&index: &usize| self.items(index).is_some() && !self.members[index].is_cursor(self.code);
            if let Some(pointer) =
                (0..number).rfind(is_array).filter(|_| is_cursor && self.roles[number] == Role::Alone)
            {
                self.roles[number] = Role::Within(pointer);
            }
        }
    }

    fn pair_neighbours(&mut self) {
        let count = self.members.len();
        let first_pointer = (0..count).find(|&index| self.items(index).is_some());
        let numbers_lead = first_pointer.is_some_and(|first| first > 0 && self.measure(first - 1).is_some())
            && (0..count)
                .rfind(|&index| self.items(index).is_some())
                .is_some_and(|last| self.measure(last + 1).is_none());
        for step in if numbers_lead { [1, -1] } else { [-1, 1] } {
            for number in 0..count {
                let Some(pointer) = number.checked_add_signed(step).filter(|&it| self.is_free_pointer(it))
                else {
                    continue;
                };
                if self.roles[number] == Role::Alone
                    && let Some(pointer) = self.measured(pointer, number)
                {
                    self.pair(pointer, number);
                }
            }
        }
    }

    /// The pointer that a number beside this one measures.
    fn measured(&self, pointer: usize, number: usize) -> Option<usize> {
        let (measuring, (item, usage)) = (self.measuring(number)?, self.items(pointer)?);
        let is_destination = |index: usize| {
            self.is_free_pointer(index) && self.items(index).is_some_and(|(_, usage)| usage.is_written)
        };
        let is_text = self.code.is_character(item);
        // As in `strlcpy`, the size after a source string is the destination's.
        let is_source_string = is_text && !usage.is_written && (usage.is_string || usage.is_zero_tested);
        let is_room = measuring.measure == Measure::Capacity || names::is_destination(&measuring.subject);
        if let Some(destination) = (0..pointer).rfind(|&index| is_destination(index))
            && (is_source_string
                || !usage.is_written && (is_room || is_text && measuring.measure == Measure::Size))
        {
            let appends = self.items(destination).is_some_and(|(_, it)| it.is_zero_tested || it.is_string)
                && !self.members[destination].usage.is_written_first;
            let is_its_size = !appends || matches!(measuring.measure, Measure::Size | Measure::Capacity);
            return (is_its_size && measuring.is_general()).then_some(destination);
        }
        let is_evident = self.evidence.contains(&(pointer, number));
        let fits = match measuring.measure {
            _ if !is_text => {
                measuring.is_general() || is_evident || !self.code.is_byte(item) && usage.is_indexed
            }
            _ if !measuring.is_general() => is_evident && !usage.is_string,
            _ if usage.is_written
                && (usage.is_written_first || names::is_destination(&self.members[pointer].name)) =>
            {
                true
            }
            Measure::Length => true,
            Measure::Size | Measure::Any => {
                !usage.is_string || usage.is_written && measuring.measure == Measure::Size
            }
            Measure::Count | Measure::Capacity => !usage.is_string && !usage.is_zero_tested,
        };
        let is_limit =
            measuring.measure == Measure::Capacity && !usage.is_written && !usage.is_kept && !is_evident;
        (fits && !is_limit).then_some(pointer)
    }

    fn is_evident(&self, pointer: usize, number: usize) -> bool {
        let Some((item, usage)) = self.items(pointer) else { return false };
        let name = &self.members[number].name;
        let is_shared = self.roles[number] == Role::Count;
        // A text may end early, and a destination for one may need room for a zero besides.
        let is_loose = self.code.is_character(item)
            && (usage.is_string || usage.is_zero_tested || usage.is_written && is_shared);
        let has_position = (pointer.min(number) + 1..pointer.max(number))
            .any(|it| names::is_position(&self.members[it].name));
        self.evidence.contains(&(pointer, number))
            && !names::is_position(name)
            && !names::is_dimension(name)
            && !has_position
            && (!is_loose || usage.is_written_first && !is_shared)
    }

    /// Keeps lengths within capacities, and positions within lengths.
    fn confine_fields(&mut self) {
        let all = 0..self.members.len();
        let sized: Vec<usize> =
            all.clone().filter(|&index| matches!(self.roles[index], Role::Sized(_))).collect();
        let is_open = |it: &Self, index: usize| {
            it.roles[index] == Role::Alone && it.code.is_number(it.members[index].ty)
        };
        let mut length = None;
        for number in all.clone() {
            let Some(measuring) = self.measuring(number).filter(|_| is_open(self, number)) else { continue };
            let named = sized.iter().find(|&&pointer| measuring.names(&self.members[pointer].name));
            if let Some(&pointer) = named.or(sized.first().filter(|_| measuring.is_general())) {
                self.roles[number] = Role::Within(pointer);
                length = length.or(Some(number));
            }
        }
        for number in all {
            if let Some(limit) = length.or(sized.first().copied())
                && is_open(self, number)
                && names::is_position(&self.members[number].name)
            {
                self.roles[number] = Role::Within(limit);
            }
        }
    }
}
