@tile = addrspace(3) global i32 1 ; error: which shared memory cannot have
