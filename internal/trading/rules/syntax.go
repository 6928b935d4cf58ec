package rules

import (
	"errors"
	"regexp"
	"strings"
	"sync"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
)

// syntax makes the parser treat its own functions, such as count and sum, as ordinary calls.
var syntax = func() *conf.Config {
	config := conf.CreateNew()
	for _, function := range builtin.Builtins {
		config.Functions[function.Name] = function
	}
	return config
}()

// nearestOperator holds other languages' spellings, in lower case, and ours.
var nearestOperator = map[string]string{"and": "and", "or": "or", "=": "=="}

var namedArgument = regexp.MustCompile(`\w\([^()]*\w\s*=[^=]`)

// recentTrees saves a sweep from reading the same text again for each combination. Nothing changes a tree.
var recentTrees = struct {
	sync.Mutex
	byText map[string]ast.Node
}{byText: map[string]ast.Node{}}

const maxRecentTrees = 64

// syntaxTree reads a rule's text, without regard to what its names mean.
func syntaxTree(text string) (ast.Node, error) {
	recentTrees.Lock()
	defer recentTrees.Unlock()
	if tree, ok := recentTrees.byText[text]; ok {
		return tree, nil
	}
	tree, err := parser.ParseWithConfig(text, syntax)
	if mistake, ok := errors.AsType[*file.Error](err); ok {
		mistake.Message += syntaxAdvice(text, mistake.Message)
	}
	if err != nil {
		return nil, err
	}
	if len(recentTrees.byText) == maxRecentTrees {
		clear(recentTrees.byText)
	}
	recentTrees.byText[text] = tree.Node
	return tree.Node, nil
}

func syntaxAdvice(text, message string) (advice string) {
	for token, spelling := range nearestOperator {
		if strings.HasSuffix(strings.ToLower(message), `("`+token+`")`) &&
			!strings.HasSuffix(message, `("`+spelling+`")`) {
			advice = "; write " + spelling
		}
	}
	if namedArgument.MatchString(text) {
		advice += ". A function's arguments go in order, without names, as in sma(close, 20)"
	}
	return advice
}
