@text = private addrspace(4) unnamed_addr constant [3 x i8] c"%d\00"
