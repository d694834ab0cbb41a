//! PTX syntax: targets, instructions, parser and printer.
