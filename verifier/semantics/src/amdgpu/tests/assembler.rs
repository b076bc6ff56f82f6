//! The table's mnemonics and operands, held against LLVM's assembler and disassembler.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Output};

use negzero_isa::{Feature, Instruction, Target};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use super::harness::{DEFAULT, try_run};
use crate::hardware::texel::format_named;
use crate::listing;

/// One processor of each group that the table tells apart.
const PROCESSORS: [&str; 17] = [
    "gfx600", "gfx701", "gfx803", "gfx900", "gfx904", "gfx906", "gfx908", "gfx90a", "gfx942",
    "gfx950", "gfx1010", "gfx1011", "gfx1030", "gfx1100", "gfx1150", "gfx1200", "gfx1250",
];

fn modelled(cpu: &str) -> BTreeSet<&'static str> {
    let instructions = listing(&Target::new(cpu).unwrap());
    instructions.iter().map(|found| found.mnemonic).collect()
}

fn llvm_mc(cpu: &str, action: &str, lines: impl Iterator<Item = String>) -> Output {
    let mut source = tempfile::NamedTempFile::new().unwrap();
    writeln!(source, "{}", lines.collect::<Vec<_>>().join("\n")).unwrap();
    Command::new("llvm-mc-22")
        .args([action, "-triple=amdgcn", &format!("-mcpu={cpu}")])
        .args(has_halves(cpu).then_some("-mattr=+real-true16"))
        .stdin(source.reopen().unwrap())
        .output()
        .expect("llvm-mc-22 is installed")
}

fn has_halves(cpu: &str) -> bool {
    Target::new(cpu).unwrap().has(Feature::True16)
}

/// Given no operands, the assembler complains of them only if it has the instruction.
fn assembled(cpu: &str, mnemonics: &[&'static str]) -> BTreeSet<&'static str> {
    let lines = mnemonics.iter().map(|&mnemonic| match mnemonic {
        // These can only come second in a pair, which takes whole operands to assemble.
        "v_dual_and_b32" | "v_dual_lshlrev_b32" | "v_dual_add_nc_u32" => {
            format!("v_dual_mov_b32 v0, v0 :: {mnemonic} v1, v1, v1")
        }
        "v_dual_max_i32" | "v_dual_min_i32" | "v_dual_bitop2_b32" if cpu == "gfx1250" => {
            format!("v_dual_mov_b32 v0, v0 :: {mnemonic} v1, v1, v1")
        }
        _ => mnemonic.to_owned(),
    });
    let output = llvm_mc(cpu, "-assemble", lines);
    let mut known: BTreeSet<_> = mnemonics.iter().copied().collect();
    for message in String::from_utf8_lossy(&output.stderr).lines() {
        if message.contains("not supported on this GPU") || message.contains("invalid instruction")
        {
            let line: usize = message.split(':').nth(1).unwrap().parse().unwrap();
            known.remove(mnemonics[line - 1]);
        }
    }
    // From gfx11 this name means another instruction, which reads other lanes.
    known.retain(|&mnemonic| !has_halves(cpu) || mnemonic != "v_interp_p2_f32");
    // The assembler has these for gfx1250 too, though its manual does not.
    let is_older = |name: &str| {
        name.contains("dot2acc") || name.contains("_16x16x16_") || name.ends_with("16x16x32_iu4")
    };
    known.retain(|mnemonic| cpu != "gfx1250" || !is_older(mnemonic));
    // It takes this name for `v_mfma_f32_32x32x4_2b_bf16`, whose operands are twice as wide.
    known.retain(|&mnemonic| {
        mnemonic != "v_mfma_f32_32x32x4bf16" || !matches!(cpu, "gfx942" | "gfx950")
    });
    known
}

#[test]
fn mnemonics_exist_where_the_assembler_has_them() {
    let all: BTreeSet<_> = PROCESSORS.into_iter().flat_map(modelled).collect();
    let all: Vec<_> = all.into_iter().collect();
    let mut wrong = Vec::new();
    for cpu in PROCESSORS {
        let (ours, theirs) = (modelled(cpu), assembled(cpu, &all));
        for &mnemonic in ours.symmetric_difference(&theirs) {
            let side = if ours.contains(mnemonic) {
                "only ours"
            } else {
                "missing"
            };
            wrong.push(format!("{mnemonic} {side} on {cpu}"));
        }
    }
    wrong.sort();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Every opcode of every ALU encoding, on register 0 of the scalar or the vector file.
fn encodings() -> impl Iterator<Item = u64> {
    const VGPRS: u64 = (1 << 8 | 1 << 17) << 32;
    // The fixed bits, and the place and number of the opcodes.
    let formats: [(u64, u32, u64); 11] = [
        (0x8000_0000, 23, 128),
        (0xbe80_0000, 8, 256),
        (0xbf00_0000, 16, 128),
        (0x0000_0100, 25, 62),
        (0x7c00_0100, 17, 256),
        (0x7e00_0100, 9, 256),
        (0xcc00_0000, 16, 128),
        (0xcc00_4000 | 3 << 59, 16, 128),
        (0xd000_0000, 16, 2048),
        (0xd000_0000 | VGPRS, 16, 2048),
        (0xd380_4000 | 3 << 59, 16, 128),
    ];
    let each = |(fixed, low, count)| (0..count).map(move |opcode: u64| fixed | opcode << low);
    formats.into_iter().flat_map(each)
}

/// Those of the [`encodings`] that are modelled instructions.
fn disassembled(cpu: &str) -> Vec<Instruction> {
    let words = encodings().map(|word| format!("{:?}", word.to_le_bytes()));
    let text = String::from_utf8(llvm_mc(cpu, "-disassemble", words).stdout).unwrap();
    // It marks an operand that the instruction cannot have with a comment.
    let lines: BTreeSet<_> = text.lines().filter(|it| !it.contains("/*")).collect();
    let mut instructions: Vec<Instruction> = lines.iter().flat_map(|line| line.parse()).collect();
    let modelled = modelled(cpu);
    instructions.retain(|instruction| modelled.contains(&*instruction.mnemonic));
    instructions
}

/// This holds the number, order and widths of each row's operands against LLVM's.
#[test]
fn what_the_disassembler_prints_is_accepted() {
    let mut wrong = Vec::new();
    // LLVM cannot disassemble gfx6 and gfx7.
    for &cpu in &PROCESSORS[2..] {
        let mut tried = BTreeSet::new();
        for instruction in disassembled(cpu) {
            let line = &instruction.to_string();
            // These take a label, a lane, a hardware register, a barrier or `null`, which zero is
            // not. Those that touch the program counter mean something only in a sequence.
            let special = [
                "lane",
                "etreg",
                "branch",
                "s_waitcnt_",
                "s_barrier_",
                "gpr_idx_on",
                "pc_b64",
                "pc_i64",
            ]
            .iter()
            .any(|part| line.contains(part));
            if !special {
                tried.insert(instruction.mnemonic);
                let refusal = try_run(cpu, DEFAULT, line).err();
                wrong.extend(refusal.map(|refusal| format!("{cpu}: {refusal}")));
            }
        }
        assert!(tried.len() > 400, "only {} on {cpu}", tried.len());
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn scrambled_instructions_are_run_or_refused_without_a_panic() {
    const OPERANDS: &str = "v1 v[2:3] v[2:5] s1 s[2:3] s[4:7] v1.h v1.l a1 null off vcc exec_lo m0 \
        scc -v1 |s[2:3]| sext(v1) 0 -1 1.0 1.5 0xffffffff 0x123456789 attr1.x p0 hwreg(1,31,32)";
    const MODIFIERS: &str = "clamp mul:2 high offen addr64 offset:-8 op_sel:[1] op_sel:[0,1,1] \
        op_sel:[1,0,0,1] op_sel_hi:[0,1] neg_lo:[1,1] neg_hi:[1] src0_sel:BYTE_3 src1_sel:WORD_1 \
        dst_sel:BYTE_3 dst_sel:WORD_1 dst_unused:UNUSED_SEXT bitop3:7";
    let [operands, modifiers] =
        [OPERANDS, MODIFIERS].map(|words| words.split_whitespace().collect::<Vec<_>>());
    let mut random = SmallRng::seed_from_u64(1);
    let (mut accepted, mut refused) = (0, 0);
    for cpu in ["gfx803", "gfx950", "gfx1010", "gfx1200", "gfx1250"] {
        let lines = disassembled(cpu);
        let transfers = [
            "flat_load_ubyte v0, v[0:1]",
            "buffer_store_short v0, off, s[0:3], 0",
        ];
        let lines = [
            lines,
            transfers
                .repeat(50)
                .iter()
                .flat_map(|line| line.parse())
                .collect(),
        ]
        .concat();
        for _ in 0..10_000 {
            let instruction = lines.choose(&mut random).unwrap();
            let scrambled =
                instruction
                    .operands
                    .iter()
                    .map(|operand| match random.random_range(0..5) {
                        0 => operands.choose(&mut random).unwrap().to_string(),
                        _ => operand.to_string(),
                    });
            let mut line = format!(
                "{} {}",
                instruction.mnemonic,
                scrambled.collect::<Vec<_>>().join(", ")
            );
            for _ in 0..random.random_range(0..3) {
                line = format!("{line} {}", modifiers.choose(&mut random).unwrap());
            }
            match try_run(cpu, DEFAULT, &line) {
                Ok(_) => accepted += 1,
                Err(_) => refused += 1,
            }
        }
    }
    assert!(
        accepted > 5000 && refused > 5000,
        "{accepted} against {refused}"
    );
}

#[test]
fn buffer_formats_have_the_assembler_s_numbers() {
    for (cpu, count) in [("gfx803", 128), ("gfx1030", 78), ("gfx1100", 64)] {
        let line = |number| format!("tbuffer_load_format_x v0, off, s[0:3], 0 format:{number}");
        let text =
            String::from_utf8(llvm_mc(cpu, "-assemble", (0..count).map(line)).stdout).unwrap();
        let generation = Target::new(cpu).unwrap().generation();
        let lines = text.lines().filter(|it| it.contains("tbuffer"));
        let read = |line: &str| {
            line.split_once("format:")
                .map_or(Some(1), |it| format_named(it.1, generation))
        };
        assert!(lines.map(read).eq((0..count).map(Some)), "{cpu}: {text}");
    }
}
