; check: warning: all threads share `counter`
@counter = thread_local global i32 0
