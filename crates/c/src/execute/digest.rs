//! A hash of what a test of the last call would assert.

use std::hash::BuildHasher;

use pathcomb_c_code::{Address, CType, CTypeId};
use pathcomb_c_machine::{Transcript, Val};
use pathcomb_term::mix;
use rustc_hash::FxBuildHasher;

use super::Stage;
use crate::discover::kinds::Kinds;

const MAX_BYTES: u64 = 256;
/// How many pointers in a row are followed.
const MAX_DEPTH: u32 = 1;

pub fn with_output(digest: u64, transcript: &Transcript) -> u64 {
    let written: Vec<&[u8]> = transcript.streams.iter().map(|stream| &stream.written[..]).collect();
    FxBuildHasher.hash_one((digest, &transcript.output, transcript.exit_status, written))
}

impl Stage<'_> {
    /// Of the result, and of what the arguments point to.
    pub(super) fn digest(&mut self) -> u64 {
        let (code, mut hash) = (self.code, 0);
        let Some((call, &result)) = self.script.calls.last().zip(self.results.last()) else { return hash };
        let Some(signature) = &code.function(call.function).signature else { return hash };
        hash = match code.plain(signature.result) {
            CType::Void => hash,
            CType::Record { .. } => self.hash_at(result, signature.result, MAX_DEPTH),
            CType::Pointer(target) => self.hash_at(result, *target, MAX_DEPTH),
            _ => self.machine.known(result).unwrap_or(0),
        };
        for (parameter, datum) in signature.parameters.iter().zip(&call.arguments) {
            if let Some(target) =
                code.pointee(parameter.ty).filter(|&ty| !code.is_const(ty) && !code.is_file(ty))
                && let Some(pointer) = self.live_pointer(datum)
            {
                hash = mix(hash, self.hash_at(pointer, target, MAX_DEPTH));
            }
        }
        hash
    }

    fn hash_at(&mut self, pointer: Val, ty: CTypeId, depth: u32) -> u64 {
        let Some(mut bytes) = self.machine.inspect(pointer, MAX_BYTES) else { return 0 };
        if self.code.is_character(ty) && self.code.is_byte(ty) {
            bytes.truncate(
                bytes.iter().position(|byte| matches!(byte, None | Some(0))).unwrap_or(bytes.len()),
            );
        }
        if self.code.holds_pointers(ty) {
            self.hash_bytes(&bytes, ty, depth)
        } else {
            mix(1, FxBuildHasher.hash_one(bytes))
        }
    }

    /// No test asserts an address, so a pointer counts by what it points to.
    fn hash_bytes(&mut self, bytes: &[Option<u8>], ty: CTypeId, depth: u32) -> u64 {
        let (code, size) = (self.code, self.code.size_of(ty) as usize);
        let bytes = &bytes[..size.min(bytes.len())];
        match code.plain(ty) {
            CType::Pointer(target) => {
                let bits = bytes.iter().rev().fold(0, |bits, byte| bits << 8 | u64::from(byte.unwrap_or(0)));
                if depth > 0 {
                    self.hash_at(Address(bits).into(), *target, depth - 1)
                } else {
                    u64::from(bits != 0)
                }
            }
            _ if !code.holds_pointers(ty) => FxBuildHasher.hash_one(bytes),
            _ => code.fields(ty).iter().fold(1, |hash, field| {
                let own = bytes.get((field.bit_offset / 8) as usize..).unwrap_or_default();
                mix(hash, self.hash_bytes(own, field.ty, depth))
            }),
        }
    }
}
