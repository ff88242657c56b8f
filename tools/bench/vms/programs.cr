# Usage: crystal build programs.cr && ./programs WORKLOAD SIZE

class Tree
  def initialize(depth : Int32)
    @left = depth > 0 ? Tree.new(depth - 1) : nil.as(Tree?)
    @right = depth > 0 ? Tree.new(depth - 1) : nil.as(Tree?)
  end

  @left : Tree?
  @right : Tree?

  def nodes : Int32
    1 + (@left.try(&.nodes) || 0) + (@right.try(&.nodes) || 0)
  end
end

# Short-lived trees beside a lasting one.
def trees(size)
  lasting = Tree.new(size)
  4.step(to: size, by: 4).sum { |depth| (4 << (size - depth)).times.sum { Tree.new(depth).nodes } } +
    lasting.nodes
end

# Replaces the entries of a table of strings and arrays.
def tables(size)
  keys = 1_i64 << size
  table = {} of String => {Array(String), String}
  (0_i64...8 * keys).each do |i|
    table["key#{i * 7919 % keys}"] = {Array.new((i % 6).to_i) { |n| (i + n).to_s }, "x" * (i % 40)}
  end
  table.each_value.sum { |(items, text)| items.size + text.size }
end

puts ARGV[0] == "trees" ? trees(ARGV[1].to_i) : tables(ARGV[1].to_i)
