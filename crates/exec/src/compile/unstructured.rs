//! An order for the blocks of a kernel, which has no merge instructions to go by.
//!
//! Reverse postorder may put a loop's exit before its body, and the lanes that leave early would
//! then run on alone and reach the next barrier without the others. So the blocks of each loop are
//! kept together.

/// `successors` has the blocks in reverse postorder. Gives the blocks in their new order, and for
/// each the position in it of the last block of the loop that it heads, or else its own.
pub fn loops_together(successors: &[Vec<usize>]) -> (Vec<usize>, Vec<usize>) {
    let count = successors.len();
    let mut predecessors = vec![Vec::new(); count];
    for (from, targets) in successors.iter().enumerate() {
        targets.iter().for_each(|&to| predecessors[to].push(from));
    }
    // Inner loops are found first, and each then stands in for its blocks.
    let (mut members, mut outermost) = (vec![Vec::new(); count], (0..count).collect::<Vec<_>>());
    for header in (0..count).rev() {
        let mut open = predecessors[header].clone();
        while let Some(block) = open.pop() {
            let block = find(&mut outermost, block);
            if block > header {
                outermost[block] = header;
                members[header].push(block);
                open.extend(&predecessors[block]);
            }
        }
        members[header].sort_unstable();
    }
    let (mut order, mut last) = (Vec::new(), vec![0; count]);
    let top = (0..count).rev().filter(|&block| outermost[block] == block);
    let mut stack: Vec<_> = top.map(|block| (block, false)).collect();
    while let Some((block, finished)) = stack.pop() {
        if finished {
            last[block] = order.len() - 1;
            continue;
        }
        order.push(block);
        stack.push((block, true));
        stack.extend(members[block].iter().rev().map(|&member| (member, false)));
    }
    (order, last)
}

fn find(outermost: &mut [usize], mut block: usize) -> usize {
    while outermost[block] != block {
        outermost[block] = outermost[outermost[block]];
        block = outermost[block];
    }
    block
}
