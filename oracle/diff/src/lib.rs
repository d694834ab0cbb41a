//! Checks an NVPTX compiler by running the IR and its PTX.
