package shellscan

import (
	"regexp"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/base/match"
)

// A Loss is what becomes of the lines of a file on their way to a command's output. A
// secret can be masked while its line is whole, or has its file's name before it.
type Loss int

// The losses, which combine.
const (
	LosesNames Loss = 1 << iota // a line does not start with its file's name
	CutsLines                   // a line may be cut, changed or encoded
	// The next two come with CutsLines, and only from a program that needs no consent.
	CutsInside // a line may lose more than its end, so that an address is no longer known for one
	Encodes    // no word of a line stays as it was

	PicksLines // a line may be parted from those before it, such as the header of its diff
	Saves      // the lines go to a file

	LosesBoth    = LosesNames | CutsLines
	cutsAnywhere = CutsLines | CutsInside
)

func lossIf(loss Loss, applies bool) Loss {
	if applies {
		return loss
	}
	return 0
}

// summarizers print none of the lines that they read.
const summarizers = "wc cd true md5sum sha1sum sha256sum sha512sum shasum cksum"

// ownLoss says what a program does to the lines that it reads.
func (c *invocation) ownLoss() Loss {
	if match.Among(c.name, summarizers) {
		return 0
	}
	switch c.name {
	case "grep", "egrep", "fgrep", "rg", "git", "diff", "awk", "gawk", "mawk", "sed":
		return c.step.Loss // Their arguments have told.
	case "head", "tail":
		args := usage{short: "#n:fq", long: "lines:"}.parse(c.args)
		return lossIf(CutsLines, !args.ok) | lossIf(LosesNames|CutsInside, !args.ok && c.name == "tail")
	case "sort":
		return 0
	case "cat", "nl", "uniq", "tac", "echo", "less":
		return LosesNames
	case "cut":
		return c.cutLoss()
	case "tr":
		changesOnlyBlanks := c.all(func(arg string) bool { return match.Among(arg, `-d -s \n \r \t`) || strings.Trim(arg, " ,") == "" })
		return LosesBoth | lossIf(CutsInside|Encodes, !changesOnlyBlanks)
	case "base64", "base32", "xxd", "hexdump", "od", "rev", "fold":
		return LosesNames | cutsAnywhere | Encodes
	}
	return LosesNames | cutsAnywhere
}

func (c *invocation) cutLoss() Loss {
	args := usage{short: "b:c:d:f:"}.parse(c.args)
	ranges := args.values("-b -c -f")
	if !args.ok || len(ranges) != 1 {
		return LosesNames | cutsAnywhere
	}
	switch start := strings.TrimRight(ranges[0], "0123456789"); {
	case match.Among(start, "- 1-") || match.Among(ranges[0], "1 1,2 1,2,3"):
		return CutsLines
	case start == "1,":
		return cutsAnywhere
	}
	return LosesNames | cutsAnywhere
}

// passThrough adds to the steps before a pipe what those after it do to their lines.
func passThrough(before, after []Step) {
	var loss Loss
	for _, s := range after {
		loss |= s.inputLoss
	}
	addLoss(before, loss)
}

func addLoss(steps []Step, loss Loss) {
	for i := range steps {
		steps[i].Loss |= loss
		if loss&CutsLines != 0 {
			steps[i].Excerpt = nil
		}
	}
}

// savingLoss is the loss of a step that writes a file, in which text is no longer known for what it is.
func savingLoss(step *Step) Loss {
	return lossIf(LosesBoth|Saves, slices.ContainsFunc(step.Files, func(f File) bool { return f.Use == Write }))
}

// noteLoss completes [Step.Loss].
func (c *invocation) noteLoss() {
	c.step.Loss = c.ownLoss()
	if c.step.Effect != Reads {
		c.step.Loss &= LosesBoth
	}
	if loss := savingLoss(&c.step); loss != 0 {
		c.step.Loss |= loss
		c.step.Excerpt = nil
	}
	keepsOrder := match.Among(c.name, "head cat less") || match.Among(c.name, summarizers) || c.step.OmitsLines
	c.step.inputLoss |= c.step.Loss | lossIf(PicksLines, !keepsOrder)
}

// noteMatches notes what a search prints. unnamed are the flags that keep it from starting
// each line with the file's name, and cutting those that make it change a line.
func (c *invocation) noteMatches(args arguments, patterns []string, basic bool, unnamed, cutting string) {
	isColored := slices.Contains(args.values("--color --colour"), "always")
	c.step.PrintsContext = args.has("-A -B -C --context --after-context --before-context")
	// Without a number, a line of context has only a dash after the name.
	isUnnumbered := c.step.PrintsContext && !args.has("-n --line-number")
	c.step.Loss = lossIf(LosesNames, args.has(unnamed) || isUnnumbered) | lossIf(cutsAnywhere, args.has(cutting)) | lossIf(LosesNames|cutsAnywhere, isColored)
	if c.step.Loss != 0 || args.has("-n --line-number -b -H") {
		c.step.inputLoss = LosesNames
	}
	switch {
	case args.has("-l -L -c -q --files --files-with-matches --files-without-match --count --count-matches --quiet"):
		c.step.OmitsLines = true
	case len(patterns) > 0 && !args.has("-v --invert-match -f --file"):
		fixed := args.has("-F --fixed-strings") || c.name == "fgrep"
		c.step.prints = func(text string) bool {
			return slices.ContainsFunc(patterns, func(pattern string) bool {
				re := compileSearch("(?im)", pattern, fixed, basic)
				return re == nil || re.MatchString(text)
			})
		}
		isPlain := !isColored && (c.name != "rg" || !args.has("-r --replace -p --pretty --json -S --smart-case -U --multiline"))
		if isPlain && args.has("-o --only-matching") && len(patterns) == 1 {
			c.step.Excerpt = matchesOf(patterns[0], fixed, basic, args.has("-i --ignore-case"))
		}
	}
}

// MayPrint reports whether the step may print any of a file that has this text.
func (s *Step) MayPrint(text string) bool { return s.prints == nil || s.prints(text) }

// matchesOf returns a [Step.Excerpt] for grep -o, or nil if the pattern leaves out part of what it matches.
func matchesOf(pattern string, fixed, basic, anyCase bool) func(text string) string {
	flags := "(?m)"
	if anyCase {
		flags = "(?im)"
	}
	re := compileSearch(flags, pattern, fixed, basic)
	if re == nil || strings.Contains(pattern, `\K`) || strings.Contains(pattern, "(?") {
		return nil
	}
	re.Longest()
	return func(text string) string {
		var matches []string
		for line := range strings.Lines(text) {
			matches = append(matches, re.FindAllString(strings.TrimSuffix(line, "\n"), -1)...)
		}
		return strings.Join(matches, "\n")
	}
}

// compileSearch returns an expression that matches wherever a search's pattern does, or nil.
func compileSearch(flags, pattern string, fixed, basic bool) *regexp.Regexp {
	if strings.ContainsAny(pattern, Unknown+"\n") {
		return nil
	}
	switch {
	case fixed:
		pattern = regexp.QuoteMeta(pattern)
	case basic:
		// A basic expression gives these characters their meaning only after a backslash.
		pairs := []string{`\\`, `\\`}
		for c := range strings.SplitSeq("|(){}+?", "") {
			pairs = append(pairs, `\`+c, c, c, `\`+c)
		}
		pattern = strings.NewReplacer(pairs...).Replace(pattern)
		fallthrough
	default:
		// Go lacks these marks, and a pattern matches no less without them.
		pattern = strings.NewReplacer(`\\`, `\\`, `\<`, "", `\>`, "", `\K`, "", "{,", "{0,", "(?<=", "(?:", "(?=", "(?:").Replace(pattern)
	}
	re, _ := regexp.Compile(flags + pattern) // It is nil if Go cannot read the pattern.
	return re
}
