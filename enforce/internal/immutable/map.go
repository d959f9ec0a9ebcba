// Package immutable has a map whose old versions stay valid, so that a walk can fork its state without copying it.
package immutable

import "hash/maphash"

const (
	bitsPerLevel = 2
	fanOut       = 1 << bitsPerLevel
)

var seed = maphash.MakeSeed()

// Map is an immutable map. The zero Map is empty. Maps that are == hold the same entries.
type Map[V comparable] struct{ root *node[V] }

// node is one entry of a hash trie. A change copies the nodes above it and shares the rest.
type node[V comparable] struct {
	key      string
	value    V
	children [fanOut]*node[V]
}

// Empty reports whether nothing was ever set.
func (m Map[V]) Empty() bool { return m.root == nil }

// Get returns the value of key.
func (m Map[V]) Get(key string) (value V, ok bool) {
	if m.root == nil {
		return value, false
	}
	for n, hash := m.root, maphash.String(seed, key); n != nil; n, hash = n.children[hash%fanOut], hash>>bitsPerLevel {
		if n.key == key {
			return n.value, true
		}
	}
	return value, false
}

// Set returns a map in which key has value. It is m itself if that was already so.
func (m Map[V]) Set(key string, value V) Map[V] {
	if old, ok := m.Get(key); ok && old == value {
		return m
	}
	return Map[V]{m.root.set(key, value, maphash.String(seed, key))}
}

func (n *node[V]) set(key string, value V, hash uint64) *node[V] {
	if n == nil {
		return &node[V]{key: key, value: value}
	}
	changed := *n
	if n.key == key {
		changed.value = value
	} else {
		changed.children[hash%fanOut] = n.children[hash%fanOut].set(key, value, hash>>bitsPerLevel)
	}
	return &changed
}

// Merge returns m with combine's result for every key on which m and other differ. A missing value is the zero V.
// It costs time for the differences only.
func (m Map[V]) Merge(other Map[V], combine func(key string, a, b V) V) Map[V] {
	merged := m
	differing(m.root, other.root, func(key string) {
		a, _ := m.Get(key)
		if b, _ := other.Get(key); a != b {
			merged = merged.Set(key, combine(key, a, b))
		}
	})
	return merged
}

// differing visits at least every key whose values differ.
func differing[V comparable](a, b *node[V], visit func(string)) {
	if a == b {
		return
	}
	var left, right [fanOut]*node[V]
	if a != nil {
		left = a.children
		visit(a.key)
	}
	if b != nil {
		right = b.children
		visit(b.key)
	}
	for i := range fanOut {
		differing(left[i], right[i], visit)
	}
}
