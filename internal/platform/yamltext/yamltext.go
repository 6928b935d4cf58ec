// Package yamltext turns a YAML file into a syntax tree that is safe to walk. Callers read the tree,
// because the library's decoder takes numbers through float64 and quotes the file in its errors.
package yamltext

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The parser takes a tab on a blank or comment line for indentation, which in YAML it is not.
var blankLineTabs = regexp.MustCompile(`(?m)^ *\t[ \t]*(#|$)`)

// Decode returns a file's text as Parse takes it. Line numbers do not change.
func Decode(contents string) (string, error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), contents)
	return blankLineTabs.ReplaceAllString(strings.ReplaceAll(text, "\r\n", "\n"), "$1"), err
}

// Problem is why a file was refused.
type Problem struct {
	Line   int    // counted from 1
	Reason string // follows the words "the file", and never quotes it
	// Syntax is the parser's message, if Reason does not name the cause. It may quote the file.
	Syntax string
}

// Parse returns the root of the file's one document, or nil if it has none. Aliases are linked to their
// anchors, for Resolve, and may repeat at most maxAliasBytes of text in all.
func Parse(text string, maxAliasBytes int, options ...parser.Option) (root ast.Node, problem *Problem) {
	if problem := checkNesting(text); problem != nil {
		return nil, problem
	}
	file, err := parser.ParseBytes([]byte(text), 0, options...)
	if err != nil {
		return nil, syntaxProblem(text, err)
	}
	for _, document := range file.Docs {
		if document.Body == nil || document.Body.Type() == ast.DirectiveType {
			continue
		}
		if root != nil {
			return nil, &Problem{Line: Line(document.Body), Reason: "must be one YAML document; remove the ---"}
		}
		root = document.Body
	}
	links := linker{anchors: map[string]anchor{}, aliasBytesLeft: maxAliasBytes}
	links.link(root, 0)
	return root, links.problem
}

// Line is the line of a node, counted from 1.
func Line(node ast.Node) int { return node.GetToken().Position.Line }

// syntaxProblem names the mistakes that an editor does not show, and leaves the rest to the parser's message.
func syntaxProblem(text string, err error) *Problem {
	problem := &Problem{Line: 1, Reason: "is not valid YAML"}
	var message, line string
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		problem.Line, message = syntax.GetToken().Position.Line, syntax.GetMessage()
	}
	if lines := strings.Split(text, "\n"); 1 <= problem.Line && problem.Line <= len(lines) {
		line = lines[problem.Line-1]
	}
	switch {
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		problem.Reason += "; the line is indented with a tab; use spaces"
	case strings.Contains(line, "\u00a0"):
		problem.Reason += "; the line has a non-breaking space, as text copied from a web page may; use plain spaces"
	default:
		problem.Syntax = cmp.Or(message, err.Error())
	}
	return problem
}
