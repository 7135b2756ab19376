# Turns the --help of one command after another into the COMMANDS section of the manual page.
function roff(words) {
    gsub(/\\/, "\\e", words)
    gsub(/-/, "\\-", words)
    return "\\&" words
}

function end_examples() {
    if (part == "examples")
        print ".EE"
}

/^Usage: / { end_examples(); part = "text"; print ".SS " roff(substr($0, 8)); getline; gap = 0; next }
/^Options:$/ { part = "options"; next }
/^Examples:$/ { part = "examples"; print ".PP\n.EX"; next }
/^$/ { gap = 1; next }

part == "text" { print (gap ? ".PP\n" : "") roff($0); gap = 0 }
part == "examples" { print roff(substr($0, 3)) }
part == "options" {
    sub(/^ +/, "")
    match($0, /  +/)
    print ".TP\n.B " roff(substr($0, 1, RSTART - 1)) "\n" roff(substr($0, RSTART + RLENGTH))
}

END { end_examples() }
