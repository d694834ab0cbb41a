; What stands in the brackets of an unknown attribute is kept as text, with the quotes that its names need.
declare void @f() #0

attributes #0 = { later(%"a type", @"1st", %plain, "odd key": 1) }
