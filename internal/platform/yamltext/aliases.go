package yamltext

import "github.com/goccy/go-yaml/ast"

// Resolve returns the value that an anchor names or an alias refers to. Any other node is returned as it is.
// ok is false for an alias with no anchor above it.
func Resolve(node ast.Node) (value ast.Node, ok bool) {
	switch node := node.(type) {
	case *ast.AnchorNode:
		return Resolve(node.Value)
	case *ast.AliasNode:
		return node.Value, node.Value != nil
	}
	return node, true
}

// anchor is a value with the size that it has once its aliases are expanded.
type anchor struct {
	value         ast.Node
	bytes, levels int
}

// linker replaces the name in each alias with the value of the latest such anchor above it.
// An anchor counts only once its value has ended, so there can be no cycle.
type linker struct {
	anchors        map[string]anchor
	aliasBytesLeft int
	problem        *Problem
}

// link returns the expanded size of a node that lies depth levels down.
func (l *linker) link(node ast.Node, depth int) (bytes, levels int) {
	if node == nil || l.problem != nil {
		return 0, 0
	}
	var children []ast.Node
	switch node := node.(type) {
	case *ast.MappingNode:
		for _, pair := range node.Values {
			bytes += len(pair.Key.GetToken().Value)
			children = append(children, pair.Value)
		}
	case *ast.SequenceNode:
		children = node.Values
	case *ast.LiteralNode:
		bytes = len(node.Value.Value)
	case *ast.AnchorNode:
		bytes, levels = l.link(node.Value, depth)
		value, _ := Resolve(node)
		l.anchors[node.Name.GetToken().Value] = anchor{value, bytes, levels}
		return bytes, levels
	case *ast.AliasNode:
		target := l.anchors[node.Value.GetToken().Value]
		node.Value = target.value
		l.aliasBytesLeft -= target.bytes
		if l.aliasBytesLeft < 0 || depth+target.levels > maxDepth {
			l.problem = &Problem{Line: Line(node), Reason: "expands to too much data; use fewer aliases"}
		}
		return target.bytes, target.levels
	}
	for _, child := range children {
		childBytes, childLevels := l.link(child, depth+1)
		bytes, levels = bytes+childBytes, max(levels, childLevels+1)
	}
	return bytes + len(node.GetToken().Value) + 1, levels
}
