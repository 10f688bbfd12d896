// The two data banks, as one write channel and three read channels, x, y and z.
//
// A place is {bank, address}, and a read answers in the next cycle. A bank has two read ports:
// the first is x's, the second is y's, and z takes one that is free. If all three name the same
// bank, y goes without.
`include "ucurve_config.vh"
`default_nettype none

module ucurve_banks (
    input  wire                          clk,
    input  wire                          write,
    input  wire [`UCURVE_ADDRESS_BITS:0] write_place,
    input  wire [`UCURVE_WORD_BITS-1:0]  write_word,
    input  wire [`UCURVE_ADDRESS_BITS:0] x_place, y_place, z_place,
    output wire [`UCURVE_WORD_BITS-1:0]  x, y, z
);
    localparam W = `UCURVE_WORD_BITS, A = `UCURVE_ADDRESS_BITS;

    // {second port, first port} of the bank that x reads, and of the other.
    wire           z_is_second = z_place[A] == x_place[A];
    wire [2*A-1:0] with_x = {z_is_second ? z_place[A-1:0] : y_place[A-1:0], x_place[A-1:0]};
    wire [2*A-1:0] without_x = {y_place[A-1:0], z_place[A-1:0]};

    wire [W-1:0] first_of_a, second_of_a, first_of_b, second_of_b;

    ucurve_memory #(
        .WIDTH(W), .DEPTH(`UCURVE_BANK_DEPTH), .ADDRESS_BITS(A), .READERS(2),
        .FILE(`UCURVE_DATA_A_FILE)
    ) bank_a (
        .clk(clk),
        .write(write && !write_place[A]),
        .write_address(write_place[A-1:0]), .write_word(write_word),
        .read(1'b1), .read_addresses(x_place[A] ? without_x : with_x),
        .read_words({second_of_a, first_of_a})
    );

    ucurve_memory #(
        .WIDTH(W), .DEPTH(`UCURVE_BANK_DEPTH), .ADDRESS_BITS(A), .READERS(2),
        .FILE(`UCURVE_DATA_B_FILE)
    ) bank_b (
        .clk(clk),
        .write(write && write_place[A]),
        .write_address(write_place[A-1:0]), .write_word(write_word),
        .read(1'b1), .read_addresses(x_place[A] ? with_x : without_x),
        .read_words({second_of_b, first_of_b})
    );

    reg x_bank, y_bank, z_bank, z_was_second;
    always @(posedge clk) begin
        {x_bank, y_bank, z_bank} <= {x_place[A], y_place[A], z_place[A]};
        z_was_second <= z_is_second;
    end

    assign x = x_bank ? first_of_b : first_of_a;
    assign y = y_bank ? second_of_b : second_of_a;
    assign z = z_was_second ? (z_bank ? second_of_b : second_of_a)
                            : (z_bank ? first_of_b : first_of_a);
endmodule

`default_nettype wire
